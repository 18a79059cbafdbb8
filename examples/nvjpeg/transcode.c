/* Decodes a folder of JPEG files on four streams, each with its own states and buffers, and encodes
 * them into another folder at quality 92, 4:2:0, with optimised tables. */
#include <dirent.h>
#include <nvjpeg.h>

#include "../check.h"
#include "../files.h"

enum { LANES = 4, QUALITY = 92, PATH_SIZE = 4096 };

struct lane {
    cudaStream_t stream;
    nvjpegJpegState_t decoder;
    nvjpegEncoderState_t encoder;
    nvjpegBufferDevice_t pixels; /* reused, and grown when a picture needs it */
    nvjpegImage_t image;
    int width, height;
    unsigned char *file; /* that is being decoded, or null */
    char output[PATH_SIZE];
};

static nvjpegHandle_t handle;
static nvjpegEncoderParams_t params;

static void open_lane(struct lane *lane) {
    CHECK(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking));
    CHECK(nvjpegJpegStateCreate(handle, &lane->decoder));
    CHECK(nvjpegEncoderStateCreate(handle, &lane->encoder, lane->stream));
    CHECK(nvjpegBufferDeviceCreate(handle, NULL, &lane->pixels));
}

static void close_lane(struct lane *lane) {
    CHECK(nvjpegBufferDeviceDestroy(lane->pixels));
    CHECK(nvjpegEncoderStateDestroy(lane->encoder));
    CHECK(nvjpegJpegStateDestroy(lane->decoder));
    CHECK(cudaStreamDestroy(lane->stream));
}

static void start_decoding(struct lane *lane, const char *path) {
    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t subsampling;
    size_t size, room;
    lane->file = read_file(path, &size);
    CHECK(nvjpegGetImageInfo(handle, lane->file, size, &components, &subsampling, widths, heights));
    lane->width = widths[0], lane->height = heights[0];
    lane->image.pitch[0] = (size_t)lane->width * 3;
    CHECK(
        nvjpegBufferDeviceResize(lane->pixels, lane->image.pitch[0] * lane->height, lane->stream));
    CHECK(nvjpegBufferDeviceRetrieve(lane->pixels, &room, (void **)&lane->image.channel[0]));
    CHECK(nvjpegDecode(handle, lane->decoder, lane->file, size, NVJPEG_OUTPUT_RGBI, &lane->image,
                       lane->stream));
}

static void encode_and_save(struct lane *lane) {
    if (!lane->file) return;
    size_t size;
    CHECK(nvjpegEncodeImage(handle, lane->encoder, params, &lane->image, NVJPEG_INPUT_RGBI,
                            lane->width, lane->height, lane->stream));
    CHECK(nvjpegEncodeRetrieveBitstream(handle, lane->encoder, NULL, &size, lane->stream));
    CHECK(cudaStreamSynchronize(lane->stream));
    unsigned char *encoded = malloc(size);
    if (!encoded) die(lane->output);
    CHECK(nvjpegEncodeRetrieveBitstream(handle, lane->encoder, encoded, &size, lane->stream));
    CHECK(cudaStreamSynchronize(lane->stream));
    write_file(lane->output, "", encoded, size);
    free(encoded);
    free(lane->file);
    lane->file = NULL;
}

static void join(char path[PATH_SIZE], const char *folder, const char *name) {
    CHECK(snprintf(path, PATH_SIZE, "%s/%s", folder, name) >= PATH_SIZE);
}

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: %s IN_FOLDER OUT_FOLDER\n", argv[0]), 2;
    DIR *folder = opendir(argv[1]);
    if (!folder) die(argv[1]);

    static struct lane lanes[LANES];
    CHECK(nvjpegCreateSimple(&handle));
    for (int i = 0; i < LANES; i++) open_lane(&lanes[i]);
    CHECK(nvjpegEncoderParamsCreate(handle, &params, lanes[0].stream));
    CHECK(nvjpegEncoderParamsSetQuality(params, QUALITY, lanes[0].stream));
    CHECK(nvjpegEncoderParamsSetSamplingFactors(params, NVJPEG_CSS_420, lanes[0].stream));
    CHECK(nvjpegEncoderParamsSetOptimizedHuffman(params, 1, lanes[0].stream));
    CHECK(cudaStreamSynchronize(lanes[0].stream));

    /* While one lane is encoded, the other three are decoding. */
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.' || entry->d_type == DT_DIR) continue;
        struct lane *lane = &lanes[count++ % LANES];
        char input[PATH_SIZE];
        encode_and_save(lane);
        join(input, argv[1], entry->d_name);
        join(lane->output, argv[2], entry->d_name);
        start_decoding(lane, input);
    }
    for (int i = 0; i < LANES; i++) encode_and_save(&lanes[i]);
    printf("%zu files\n", count);

    CHECK(nvjpegEncoderParamsDestroy(params));
    for (int i = 0; i < LANES; i++) close_lane(&lanes[i]);
    CHECK(nvjpegDestroy(handle));
    closedir(folder);
    return 0;
}
