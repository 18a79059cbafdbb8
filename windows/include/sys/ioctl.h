/* The command line's only ioctl, which asks for the console's width. */
struct winsize {
    unsigned short ws_col;
};

#define ioctl(descriptor, request, size) measure_console(descriptor, size)

void measure_console(int descriptor, struct winsize *size);
