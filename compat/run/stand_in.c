/* Becomes libnvjpeg.so and its versions, for machines that lack NVIDIA's. Each has only its name
 * and its symbol version: the functions are those of the library that it depends on. */
extern const char jetpeg_stand_in[];
const char jetpeg_stand_in[] = "jetpeg";
