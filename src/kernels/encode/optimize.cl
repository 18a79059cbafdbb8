/* Huffman tables for one scan, built as libjpeg-turbo builds them (T.81, K.2). */
#include "tile.h"

enum { DEFINE_HUFFMAN_TABLE = 0xc4, TABLE_IN_SEGMENT = 5 };

/* Counts of 32 bits cannot make a tree deeper than 46. */
enum { LONGEST_CODE = 16, DEEPEST_TREE = 48, MAX_NODES = 512, NODE_BITS = 9, RANK_BITS = 9 };

/* Nodes are the leaves from the rarest on, then those made by merging. A node's key is its count,
 * then its rank, by which the higher symbol wins a tie, then its number. */
struct tree {
    u32 counts[GROUP_SIZE];
    u64 keys[MAX_NODES];
    u16 parents[MAX_NODES];
    u8 depths[GROUP_SIZE]; /* by symbol */
    u32 codes_of_length[DEEPEST_TREE];
};

FUNCTION u64 leaf_key(u32 count, u32 symbol, u32 node) {
    return ((u64)count << RANK_BITS | (256 - symbol)) << NODE_BITS | node;
}

/* Leaves and merged nodes each form a sorted queue. A merged node has the rarer one's rank. */
FUNCTION void merge_nodes(LOCAL struct tree *tree, u32 leaves) {
    u32 leaf = 0, merged = leaves;
    for (u32 node = leaves; node < 2 * leaves - 1; node++) {
        u64 pair[2];
        UNROLL for (u32 i = 0; i < 2; i++) {
            bool take_leaf =
                merged == node || (leaf < leaves && tree->keys[leaf] < tree->keys[merged]);
            pair[i] = tree->keys[take_leaf ? leaf++ : merged++];
            tree->parents[pair[i] % MAX_NODES] = (u16)node;
        }
        u64 added = pair[1] >> (RANK_BITS + NODE_BITS) << (RANK_BITS + NODE_BITS);
        u64 key = pair[0] - pair[0] % MAX_NODES + added + node;
        u32 at = node;
        for (; at > merged && tree->keys[at - 1] > key; at--) tree->keys[at] = tree->keys[at - 1];
        tree->keys[at] = key;
    }
}

FUNCTION u32 depth_of(LOCAL const struct tree *tree, u32 node, u32 leaves) {
    u32 depth = 0;
    for (; node != 2 * leaves - 2; node = tree->parents[node]) depth++;
    return depth;
}

/* Figure K.3, which ends by dropping the code that was kept from being all ones. */
FUNCTION void limit_lengths(LOCAL u32 *codes_of_length) {
    for (u32 length = DEEPEST_TREE - 1; length > LONGEST_CODE; length--) {
        while (codes_of_length[length]) {
            u32 shorter = length - 2;
            while (!codes_of_length[shorter]) shorter--;
            codes_of_length[length] -= 2, codes_of_length[length - 1] += 1;
            codes_of_length[shorter + 1] += 2, codes_of_length[shorter] -= 1;
        }
    }
    u32 longest = LONGEST_CODE;
    while (!codes_of_length[longest]) longest--;
    codes_of_length[longest]--;
}

/* Symbols are listed by their depth before limiting, then by value. Returns the entry. */
FUNCTION u32 assign_code(LOCAL const struct tree *tree, u32 symbol, GLOBAL u8 *table) {
    u32 place = 0, depth = tree->depths[symbol], code = 0, length = 1;
    for (u32 other = 0; other < GROUP_SIZE; other++) {
        u32 its = tree->depths[other];
        place += its && its < depth + (other < symbol);
    }
    table[LONGEST_CODE + place] = (u8)symbol;
    for (; place >= tree->codes_of_length[length]; length++) {
        place -= tree->codes_of_length[length];
        code = (code + tree->codes_of_length[length]) << 1;
    }
    return code_entry(symbol, code + place, length);
}

/* All but the symbols. The length always fits its low byte. */
FUNCTION void begin_segment(GLOBAL u8 *segment, LOCAL const struct tree *tree, u32 which,
                            u32 symbols) {
    u32 thread = thread_index();
    if (thread < LONGEST_CODE) {
        segment[TABLE_IN_SEGMENT + thread] = (u8)tree->codes_of_length[thread + 1];
    }
    if (thread) return;
    segment[0] = 0xff, segment[1] = DEFINE_HUFFMAN_TABLE;
    segment[2] = 0, segment[3] = (u8)(TABLE_IN_SEGMENT - 2 + LONGEST_CODE + symbols);
    segment[4] = (u8)(which % 2 << 4 | which / 2);
}

/* A group for each of a scan's SCAN_TABLES, and a thread for each symbol, whose code takes the
 * place of its count. Idle groups pass the barriers too, since PoCL hangs if a branch skips them.
 */
KERNEL(GROUP_SIZE, 4) build_tables(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct tree tree;
    await_earlier_kernel();
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct coding_job *scan = scan_at(part, layout, group_index() / SCAN_TABLES);
    u32 symbol = thread_index(), which = group_index() % SCAN_TABLES, is_ac = which % 2;
    bool exists = scan->own_tables >> which & 1 && (is_ac || symbol < SLOT_SYMBOLS - DC_SYMBOLS_AT);
    GLOBAL u32 *entries =
        AT(u32, part, scan->codes_at) + which / 2 * SLOT_SYMBOLS + (is_ac ? 0 : DC_SYMBOLS_AT);
    u32 count = exists ? entries[symbol] : 0;
    tree.counts[symbol] = count;
    if (symbol < DEEPEST_TREE) tree.codes_of_length[symbol] = 0;
    group_barrier();

    /* Leaf 0 is a 257th symbol, which keeps any real code from being all ones. */
    u32 leaves = 1, leaf = 1, others = count || (exists && !symbol) ? GROUP_SIZE : 0;
    for (u32 other = 0; other < others; other++) {
        u32 its = tree.counts[other];
        leaves += its != 0;
        leaf += its && its < count + (other > symbol);
    }
    if (count) tree.keys[leaf] = leaf_key(count, symbol, leaf);
    if (!symbol) tree.keys[0] = leaf_key(1, 256, 0);
    group_barrier();
    if (!symbol) merge_nodes(&tree, leaves);
    group_barrier();

    u32 depth = count ? depth_of(&tree, leaf, leaves) : 0;
    tree.depths[symbol] = (u8)depth;
    if (count) atomic_add(&tree.codes_of_length[depth], 1u);
    group_barrier();
    if (!symbol && exists) {
        tree.codes_of_length[depth_of(&tree, 0, leaves)]++;
        limit_lengths(tree.codes_of_length);
    }
    group_barrier();

    GLOBAL u8 *segment = part + scan->tables_at + which * TABLE_BYTES;
    if (exists) begin_segment(segment, &tree, which, leaves - 1);
    if (count) entries[symbol] = assign_code(&tree, symbol, segment + TABLE_IN_SEGMENT);
}
