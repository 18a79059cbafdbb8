/* The calls on a submitted request. */
#include "api/call.h"

jp_status jp_request_poll(jp_request *request) {
    if (!request) return FAIL(JP_ERROR_ARGUMENT, "the request is null");
    return request->state == IN_WORK ? JP_PENDING : request_status(request);
}

jp_status jp_request_wait(jp_request *request, double seconds) {
    if (request) await_request(request, seconds);
    return jp_request_poll(request);
}

void jp_request_cancel(jp_request *request) {
    if (!request || request->state != IN_WORK) return;
    jp_context *context = request->context; /* the request's callback may free it */
    call_begin(context, "jetpeg: jp_request_cancel");
    cancel_request(request);
    call_end(context, JP_OK);
}

void jp_request_free(jp_request *request) {
    if (!request) return;
    jp_request_cancel(request);
    await_request(request, -1);
    request_release(request);
}
