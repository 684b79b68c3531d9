// Compiles a file to a code object, and lists its kernels.
//
//   cc compile.c $(pkg-config --cflags --libs halfwave) -o compile
//   ./compile kernel.ll gfx942 kernel.hsaco

#include <halfwave.h>
#include <stdio.h>
#include <stdlib.h>

static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  fseek(file, 0, SEEK_END);
  long length = ftell(file);
  rewind(file);
  char *bytes = length < 0 ? NULL : malloc(length + 1);
  if (bytes) *size = fread(bytes, 1, length, file);
  fclose(file);
  return bytes;
}

static bool write_file(const char *path, const uint8_t *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  bool is_whole = fwrite(bytes, 1, size, file) == size;
  return fclose(file) == 0 && is_whole;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s INPUT TARGET OUTPUT\nhalfwave %s\n", argv[0], halfwave_version());
    return 2;
  }
  size_t size;
  char *source = read_file(argv[1], &size);
  if (!source) {
    perror(argv[1]);
    return 1;
  }

  HalfwaveError *error;
  HalfwaveCode *code = halfwave_compile(source, size, argv[2], NULL, &error);
  free(source);
  if (!code) {
    fprintf(stderr, "%s: %s\n%s\n", argv[1], error->message, error->help);
    halfwave_error_free(error);
    return 1;
  }

  const HalfwaveKernel *kernel;
  for (size_t index = 0; (kernel = halfwave_code_kernel(code, index)); index++)
    printf("%s: %zu arguments, %u VGPRs\n", kernel->name, kernel->argument_count, kernel->vgprs);

  const uint8_t *object = halfwave_code_object(code, &size);
  bool is_written = write_file(argv[3], object, size);
  if (!is_written) perror(argv[3]);
  halfwave_code_free(code);
  return !is_written;
}
