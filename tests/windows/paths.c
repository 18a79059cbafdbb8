/* Submits requests for a file whose path is UTF-8, through the DLL. */
#include <jetpeg.h>
#include <stdio.h>

int main(void) {
    enum { REQUESTS = 32 };
    jp_context *context;
    jp_stream *stream;
    jp_context_options options = {sizeof options, .device = "cpu"};
    if (jp_context_create(&options, &context) || jp_stream_create(context, &stream)) return 1;
    static jp_image images[REQUESTS];
    static jp_result results[REQUESTS];
    jp_source sources[] = {{.path = "写真 é.jpg"}, {.path = "absent.jpg"}};
    jp_request *requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        if (jp_submit_decode(stream, &sources[i == 1], &images[i], &results[i], 1, NULL, NULL,
                             &requests[i]) < 0) {
            return 1;
        }
    }
    int widths = 0;
    for (int i = 0; i < REQUESTS; i++) {
        jp_request_wait(requests[i], 60);
        jp_request_free(requests[i]);
        widths += (int)images[i].width;
    }
    printf("%d %s", widths, results[1].message);
    jp_stream_destroy(stream);
    jp_context_destroy(context);
    return 0;
}
