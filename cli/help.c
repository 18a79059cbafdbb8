/* The text of --help. docs/command-line.md is the full reference. */
#include "commands.h"
#include "support.h"

enum {
    OVERVIEW = 0,
    CONVERT = COMMAND_CONVERT,
    CHECK = COMMAND_CHECK,
    INFO = COMMAND_INFO,
    BENCH = COMMAND_BENCH,
    LOSSLESS = COMMAND_LOSSLESS,
    THUMBNAIL = COMMAND_THUMBNAIL,
    DECODING = CONVERT | CHECK | BENCH | LOSSLESS | THUMBNAIL,
    READING = DECODING | INFO,
    EVERY = READING | COMMAND_DEVICES | COMMAND_RUN
};

/* A command's help has the pieces that name it, and the general help has all. */
static const struct {
    unsigned commands;
    const char *text;
} pieces[] = {
    {OVERVIEW,
     "jetpeg decodes, transforms and encodes batches of JPEG images on a GPU or CPU.\n\n"},
    {EVERY, "Usage:\n"},
    {CONVERT, "  jetpeg convert INPUT... -o OUTPUT   decode, transform and write pictures\n"},
    {LOSSLESS, "  jetpeg lossless INPUT... -o OUTPUT  turn, crop or repack JPEGs without loss\n"},
    {THUMBNAIL,
     "  jetpeg thumbnail INPUT... -o OUTPUT --size WxH\n"
     "                                      make small pictures: upright, sRGB, private\n"},
    {CHECK, "  jetpeg check   INPUT...             decode everything, list the damaged files\n"},
    {INFO, "  jetpeg info    INPUT...             size, sampling, process and metadata\n"},
    {BENCH, "  jetpeg bench   INPUT...             measure how fast these files decode\n"},
    {COMMAND_DEVICES, "  jetpeg devices                      list what --device can name\n"},
    {COMMAND_RUN, "  jetpeg run     PROGRAM [ARG]...     run it on jetpeg's nvJPEG and NPP\n"},
    {READING, "\nAn INPUT is a file, a folder (searched to any depth) or - for standard input.\n"},
    {CONVERT | INFO | THUMBNAIL,
     "convert, thumbnail and info also read PNG, WebP, PNM, HEIC and AVIF.\n"},
    {CONVERT | LOSSLESS | THUMBNAIL,
     "With one input file, OUTPUT is a file and its extension gives the format.\n"
     "Otherwise it is a folder that mirrors the inputs, or - for standard output.\n"},
    {READING, "\nExamples:\n"},
    {CONVERT, "  jetpeg convert photos/ -o thumbs/ --fit 512x512\n"
              "  jetpeg convert photo.jpg -o photo.png\n"
              "  jetpeg convert photos/ -o out/ --format png\n"
              "  jetpeg convert photo.jpg -o detail.png --crop 640x480+100+50\n"
              "  cat photo.jpg | jetpeg convert - -o - --format pnm > photo.ppm\n"
              "  cat camera.mjpeg | jetpeg convert - --frames -o frames/\n"
              "  jetpeg convert in.rgb --raw-size 1920x1080 --resize 1280x720 -o out.rgb\n"},
    {THUMBNAIL, "  jetpeg thumbnail photos/ -o small/ --size 640x,128 --mode crop --format webp\n"},
    {LOSSLESS, "  jetpeg lossless photos/ -o upright/ --upright --trim --optimize\n"},
    {CHECK, "  jetpeg check photos/ --report report.jsonl\n"},
    {INFO, "  jetpeg info photos/ --json\n"},
    {BENCH, "  jetpeg bench photos/ --seconds 0.5\n"},
    {READING, "\nFiles:\n"},
    {READING & ~LOSSLESS,
     "  --formats LIST        what is read, such as jpeg,png or all; by default all in\n"
     "                        convert, thumbnail and info, and otherwise jpeg\n"},
    {CONVERT | LOSSLESS | THUMBNAIL,
     "  -o, --output OUTPUT   a file, a folder or -\n"
     "  --skip-existing       leave out an input whose output is there already\n"},
    {CONVERT | LOSSLESS,
     "  --strip               drop EXIF, the ICC profile and all other metadata\n"
     "  --strip-location      drop only coordinates and place names\n"},
    {CONVERT | THUMBNAIL,
     "  --format FORMAT       jpg (default), png, webp or pnm (as djpeg's); frames one\n"
     "                        after another as mjpeg, raw (RGB888), gray, nv12, i420\n"
     "                        or yuyv\n"
     "  --background COLOR    lay transparent pictures on white, black, gray, #RRGGBB\n"
     "                        or R,G,B\n"},
    {CONVERT, "  --color srgb          convert the colours by the file's profile\n"
              "  --8-bit               write 8 bits a sample, whatever the file has\n"
              "\n"
              "Frames (convert):\n"
              "  --frames              the inputs are streams of JPEGs, bare or multipart\n"
              "  --raw-size WxH        or they are raw frames of this size, any number\n"
              "  --raw-format FORMAT   of those: rgb (default), gray, nv12, i420 or yuyv\n"
              "  --range RANGE         of raw YUV, in and out: limited (default) or full\n"
              "  --matrix MATRIX       likewise: bt601 (default), bt709 or bt2020\n"
              "  --output-range RANGE  the output's, where it differs\n"
              "  --output-matrix M     likewise\n"
              "\n"
              "Transforms (convert), in this order, after --crop:\n"
              "  --resize WxH          resize to exactly this\n"
              "  --fit WxH             or shrink to fit in this, keeping the aspect ratio\n"
              "  --filter FILTER       nearest, box, bilinear, hamming, bicubic (default) or\n"
              "                        lanczos\n"
              "  --no-antialias        sample as OpenCV and PyTorch do, not as Pillow does\n"
              "  --rotate DEGREES      turn counter-clockwise, on a canvas that holds it all\n"
              "  --mirror DIRECTION    left-right, top-bottom or both\n"
              "  --threshold SPEC      128 gives 255 above 128 and 0 elsewhere; lt:16:0 gives 0\n"
              "                        below 16; gt:200:255 gives 255 above 200; or lt:..,gt:..\n"},
    {THUMBNAIL, "\nThumbnails (thumbnail):\n"
                "  --size LIST           WxH, Wx, xH, one side for both, or a percentage; several\n"
                "                        give files such as photo-640x.jpg\n"
                "  --mode MODE           fit (default) within WxH, or fill it by a crop or a pad\n"
                "  --enlarge             also make small pictures larger\n"
                "  --filter FILTER       as in convert, but lanczos by default\n"
                "  --keep LIST           all, or of exif, icc, xmp, iptc, comment, density and\n"
                "                        location; with icc the colours stay as stored\n"},
    {CONVERT | THUMBNAIL,
     "\n"
     "JPEG and WebP output (convert, thumbnail):\n"
     "  --quality Q           1 to 100 (default 90)\n"
     "  --optimize            spend more time on smaller files\n"
     "  --subsampling S       JPEG: 444, 422, 420 (default), 440, 411, 410 or gray\n"
     "  --progressive         JPEG: write progressive files\n"
     "  --lossless            WebP: keep every pixel as it is\n"},
    {CONVERT, "  --restart N           JPEG, in convert: a restart marker after every N MCUs\n"},
    {LOSSLESS, "\nLossless jobs (lossless), in this order:\n"
               "  --upright             turn as the orientation says, and make that 1\n"
               "  --crop WxH+X+Y        keep this part\n"
               "  --rotate DEGREES      turn counter-clockwise, by a multiple of 90\n"
               "  --mirror DIRECTION    left-right, top-bottom or both\n"
               "  --trim                if the new top or left edge is not of whole blocks, drop\n"
               "                        the partial ones or widen the crop, instead of failing\n"
               "  --optimize            make Huffman tables for each picture\n"
               "  --progressive         write progressive files (default: if the input is one)\n"
               "  --baseline            or write baseline files\n"},
    {DECODING, "\nDecoding (convert, thumbnail, lossless, check, bench):\n"
               "  --device DEVICE       auto, cpu, cuda[:N] or opencl[:N]; auto takes the best\n"
               "                        GPU, or the CPU for a job too small to repay its start\n"
               "  --route ROUTE         auto, gpu (jetpeg's kernels), hybrid (entropy coding on\n"
               "                        the host) or cpu (libjpeg-turbo), with the same pixels;\n"
               "                        or hardware (NVIDIA's engines), which is not exact\n"},
    {LOSSLESS, "                        (lossless has only auto, gpu and cpu)\n"},
    {CONVERT | BENCH,
     "  --scale 1/N           decode at 1/2, 1/4 or 1/8 of the size (not in check)\n"
     "  --crop WxH+X+Y        keep this part of the upright picture (not in check)\n"},
    {DECODING & ~LOSSLESS, "  --no-orient           ignore the orientation in EXIF and XMP\n"},
    {DECODING, "  --strict              fail a damaged file instead of warning about it\n"
               "  --max-pixels N        refuse larger images (default 268435456)\n"
               "  --max-scans N         refuse files with more scans (default 500)\n"
               "  --memory SIZE         work in smaller batches to fit, such as 512M or 2G\n"
               "  --threads N           threads for each stage (default: one per usable core)\n"},
    {READING, "\nResults:\n"},
    {CONVERT | CHECK | LOSSLESS | THUMBNAIL,
     "  --report FILE         a line of JSON for each input\n"
     "  --overwrite           replace existing files, never an input\n"
     "  -q, --quiet           no progress bar or closing line\n"},
    {INFO | BENCH, "  --json                print JSON (info, bench)\n"},
    {BENCH, "\nMeasuring (bench):\n"
            "  --batch N             images in a call; fewer inputs are repeated to fill it\n"
            "  --seconds S           measure for at least this long (default 2)\n"},
    {EVERY, "\n"
            "  -h, --help            show all the help, or after a command only its own\n"
            "  --version             show the version\n"},
    {READING, "\nExit status: 0 if every input succeeded, 1 if any failed (the others are still\n"
              "done), 2 for a wrong call.\n"},
};

void print_help(FILE *stream, command_id command) {
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        if (!command || pieces[i].commands & command) fputs(pieces[i].text, stream);
}
