/* Gives a thread its images and files, and checks the files afterwards. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "encoder.h"
#include "reference.h"

enum { HEADER_ROOM = 4096 };

/* Threads set up and tear down by turns. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

jp_file room_for(const photo *picture) {
    const size_t capacity = rgb_size(picture) + HEADER_ROOM;
    return (jp_file){.data = allocate(capacity, 1), .capacity = capacity, .memory = JP_MEMORY_HOST};
}

static size_t photo_index(const encoding_worker *self, size_t slot) {
    return (self->first_photo + slot) % self->job->set->count;
}

static bool fill_slot(encoding_worker *self, size_t slot, verdict *result) {
    const photo *picture = &self->job->set->photos[photo_index(self, slot)];
    jp_image *image = &self->images[slot];
    *image = (jp_image){.width = picture->width,
                        .height = picture->height,
                        .planes = {{.pitch = rgb_pitch(picture)}}};
    jp_image pixels = *image;
    pixels.memory = JP_MEMORY_HOST, pixels.planes[0].data = picture->rgb;
    self->files[slot] = room_for(picture);
    return jetpeg_ok(jp_image_alloc(self->stream, image), result) &&
           jetpeg_ok(jp_image_copy(self->stream, &pixels, image), result);
}

static void *start(const void *argument, const config *setup, size_t thread, verdict *result) {
    const encoding_job *job = argument;
    encoding_worker *self = allocate(1, sizeof *self);
    *self = (encoding_worker){.job = job,
                              .setup = *setup,
                              .first_photo = thread * setup->slots,
                              .images = allocate(setup->slots, sizeof(jp_image)),
                              .files = allocate(setup->slots, sizeof(jp_file))};
    pthread_mutex_lock(&turn);
    bool going = jetpeg_ok(jp_stream_create(job->context, &self->stream), result);
    for (size_t slot = 0; going && slot < setup->slots; slot++)
        going = fill_slot(self, slot, result);
    if (going && job->encoder->start) job->encoder->start(self, result);
    pthread_mutex_unlock(&turn);
    return self;
}

static bool run(void *state, size_t first_slot, verdict *result) {
    encoding_worker *self = state;
    return self->job->encoder->encode(self, first_slot, result);
}

static bool poison(void *state, verdict *result) {
    const encoding_worker *self = state;
    (void)result;
    for (jp_file *file = self->files; file < self->files + self->setup.slots; file++) {
        memset(file->data, 0, file->size);
        file->size = 0;
    }
    return true;
}

static bool shows_photo(const jp_file *file, const photo *picture) {
    reference_decoder *decoder = reference_create();
    uint8_t *rgb = allocate(rgb_size(picture), 1);
    uint32_t width = 0, height = 0;
    verdict ignored;
    findings unreported = {0};
    const bool shown =
        reference_shape(decoder, file->data, file->size, &width, &height, &ignored) &&
        width == picture->width && height == picture->height &&
        reference_decode(decoder, file->data, file->size, rgb, &ignored) &&
        check_pixels(picture, rgb, INEXACT_TOLERANCE, &unreported, &ignored);
    free(rgb);
    reference_destroy(decoder);
    return shown;
}

static bool check(void *state, findings *found, verdict *result) {
    const encoding_worker *self = state;
    for (size_t slot = 0; slot < self->setup.slots; slot++, found->images++) {
        const photo *picture = &self->job->set->photos[photo_index(self, slot)];
        const jp_file *file = &self->files[slot];
        const jp_file *expected = &self->job->expected[photo_index(self, slot)];
        const bool right =
            self->job->encoder->exact
                ? file->size == expected->size && !memcmp(file->data, expected->data, file->size)
                : shows_photo(file, picture);
        if (!right) return reject(result, OUTCOME_WRONG, "the file of %s is wrong", picture->name);
    }
    return true;
}

static void stop(void *state) {
    encoding_worker *self = state;
    pthread_mutex_lock(&turn);
    if (self->state) self->job->encoder->stop(self);
    jp_stream_destroy(self->stream);
    pthread_mutex_unlock(&turn);
    for (size_t slot = 0; slot < self->setup.slots; slot++) free(self->files[slot].data);
    free(self->files);
    free(self->images);
    free(self);
}

const task encoding_task = {start, run, poison, check, stop, NULL};
