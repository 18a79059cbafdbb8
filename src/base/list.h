/* Circular lists whose links lie inside their items. */
#ifndef JP_BASE_LIST_H
#define JP_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* Also a list's head, which is no item. */
struct link {
    struct link *previous, *next;
};

/* The struct that has `pointer` as its `member`. */
#define HOLDER_OF(pointer, type, member)                                                           \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* The body may remove the link that it is at, and no other. */
#define FOR_EACH_LINK(at, head)                                                                    \
    for (struct link * (at) = (head)->next, *at##_next = (at)->next; (at) != (head);               \
         (at) = at##_next, at##_next = (at)->next)

/* Makes an empty list, or a link that is in none. */
static inline void list_init(struct link *link) {
    link->previous = link->next = link;
}

static inline bool list_is_empty(const struct link *head) {
    return head->next == head;
}

/* Before the head is the list's end. */
static inline void list_insert_before(struct link *place, struct link *link) {
    *link = (struct link){place->previous, place};
    place->previous->next = link;
    place->previous = link;
}

static inline void list_remove(struct link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

static inline void list_move_to_end(struct link *head, struct link *link) {
    list_remove(link);
    list_insert_before(head, link);
}

/* Removes the first link and returns it, or null. */
static inline struct link *list_pop(struct link *head) {
    struct link *first = head->next;
    if (first == head) return NULL;
    head->next = first->next;
    first->next->previous = head;
    list_init(first);
    return first;
}

#endif
