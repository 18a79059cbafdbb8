#include "folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "suite.h"

folder folder_create(void) {
    folder place = {.path = "/tmp/jetpeg-XXXXXX"};
    assert_non_null(mkdtemp(place.path));
    return place;
}

const char *folder_name(folder *place, const char *name) {
    assert_true(place->count < MAX_FOLDER_ENTRIES);
    size_t size = sizeof place->path + strlen(name) + 1;
    char *path = place->entries[place->count++] = allocate(size);
    snprintf(path, size, "%s/%s", place->path, name);
    return path;
}

const char *folder_write(folder *place, const char *name, bytes start, size_t size) {
    const char *path = folder_name(place, name);
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(file, start.data, start.size), start.size);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
    close(file);
    return path;
}

void folder_remove(folder *place) {
    for (size_t i = 0; i < place->count; i++) {
        unlink(place->entries[i]);
        free(place->entries[i]);
    }
    assert_int_equal(rmdir(place->path), 0);
}
