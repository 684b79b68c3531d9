// What the example leaves out: options, libraries, errors, bad arguments and threads.

#undef NDEBUG
#include <assert.h>
#include <halfwave.h>
#include <pthread.h>
#include <string.h>

static const char LIBRARY[] = "define float @triple(float %x) { %y = fmul float %x, 3.0\n ret float %y }";
static const char KERNEL[] =
    "declare float @triple(float)\n"
    "define amdgpu_kernel void @k(float %x, ptr addrspace(1) %out) {\n"
    "  %y = call float @triple(float %x)\n"
    "  %z = fadd float %y, %x\n"
    "  store float %z, ptr addrspace(1) %out\n"
    "  ret void\n"
    "}";

static void refuses(const char *source, size_t size, const char *target, HalfwaveErrorKind kind, uint32_t line) {
  HalfwaveError *error = NULL;
  assert(!halfwave_compile(source, size, target, NULL, &error));
  assert(error->kind == kind && error->line == line && *error->message);
  halfwave_error_free(error);
  assert(!halfwave_compile(source, size, target, NULL, NULL));
}

static void *compile_many(void *library) {
  const HalfwaveLibrary *libraries[] = {library};
  for (int turn = 0; turn < 50; turn++) {
    HalfwaveOptions options = {.libraries = libraries, .library_count = 1, .contract = turn % 2};
    HalfwaveCode *code = halfwave_compile(KERNEL, strlen(KERNEL), "gfx942", &options, NULL);
    const HalfwaveKernel *kernel = halfwave_code_kernel(code, 0);
    assert(!strcmp(kernel->name, "k") && kernel->argument_count == 2 && !halfwave_code_kernel(code, 1));
    assert(!kernel->arguments[0].is_buffer && kernel->arguments[1].is_buffer && kernel->arguments[1].offset == 8);
    assert((strstr(halfwave_code_assembly(code), "v_fma") != NULL) == options.contract);
    halfwave_code_free(code);
  }
  return NULL;
}

int main(void) {
  refuses("\ndefine @", 9, "gfx942", HALFWAVE_ERROR_KIND_SYNTAX, 2);
  refuses(KERNEL, strlen(KERNEL), "gfx1", HALFWAVE_ERROR_KIND_UNSUPPORTED, 0);
  refuses(KERNEL, strlen(KERNEL), NULL, HALFWAVE_ERROR_KIND_INVALID, 0);
  refuses(NULL, 4, "gfx942", HALFWAVE_ERROR_KIND_INVALID, 0);
  assert(!halfwave_library_new("broken", "define @", 8, NULL));

  HalfwaveLibrary *library = halfwave_library_new("triple", LIBRARY, strlen(LIBRARY), NULL);
  pthread_t threads[4];
  for (int index = 0; index < 4; index++) assert(!pthread_create(&threads[index], NULL, compile_many, library));
  for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
  halfwave_library_free(library);
  halfwave_code_free(NULL);
  halfwave_error_free(NULL);
}
