/* The `devices` command. */
#include "commands.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_COLUMNS = 5 };

static const char *cell(const jp_device_info *info, size_t column) {
    const char *cells[TEXT_COLUMNS] = {info->id, info->name, info->vendor, info->platform,
                                       info->driver};
    return *cells[column] ? cells[column] : "-";
}

static void print_cells(const jp_device_info *info, const size_t widths[TEXT_COLUMNS]) {
    for (size_t column = 0; column < TEXT_COLUMNS; column++)
        printf("%-*s  ", (int)widths[column], cell(info, column));
}

static void print_table(const jp_device_info *rows, size_t count) {
    size_t widths[TEXT_COLUMNS] = {0};
    for (size_t row = 0; row <= count; row++)
        for (size_t column = 0; column < TEXT_COLUMNS; column++) {
            size_t width = strlen(cell(&rows[row], column));
            if (width > widths[column]) widths[column] = width;
        }
    print_cells(&rows[0], widths);
    puts("MEMORY");
    for (size_t row = 1; row <= count; row++) {
        print_cells(&rows[row], widths);
        printf("%.1f GiB\n", (double)rows[row].memory / (1024 * MEBIBYTE));
    }
}

/* On standard error, so that a script never takes one for a row. */
static void print_refused(void) {
    size_t count = jp_list_refused_devices(NULL, 0);
    if (!count) return;
    jp_refused_device *devices = must_have(calloc(count, sizeof *devices));
    jp_list_refused_devices(devices, count);
    fflush(stdout);
    for (size_t i = 0; i < count; i++)
        complain("%s (%s) cannot be used: %s", devices[i].info.id, devices[i].info.name,
                 devices[i].reason);
    free(devices);
}

int run_devices(const options *call) {
    (void)call;
    size_t count = jp_list_devices(NULL, 0);
    jp_device_info *rows = must_have(calloc(1 + count, sizeof *rows));
    rows[0] = (jp_device_info){.id = "DEVICE",
                               .name = "NAME",
                               .vendor = "VENDOR",
                               .platform = "PLATFORM",
                               .driver = "DRIVER"};
    jp_list_devices(rows + 1, count);
    print_table(rows, count);
    free(rows);
    print_refused();
    return EXIT_SUCCESS;
}
