/* halfwave: an AMDGPU compiler backend. Generated from c/src by cbindgen.
 *
 * Every call is safe from several threads at once. A library, a code and an error never change, so
 * threads may share them until one frees them. A fault in halfwave comes back as an error. */

#ifndef HALFWAVE_H
#define HALFWAVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What kind of thing went wrong.
typedef enum {
  // The text does not parse.
  HALFWAVE_ERROR_KIND_SYNTAX = 1,
  // The program, or an argument of the call, breaks a rule.
  HALFWAVE_ERROR_KIND_INVALID,
  // The program is valid, but halfwave or the target cannot do what it asks.
  HALFWAVE_ERROR_KIND_UNSUPPORTED,
  // The program is past a documented limit.
  HALFWAVE_ERROR_KIND_LIMIT,
  // A fault in halfwave.
  HALFWAVE_ERROR_KIND_INTERNAL,
} HalfwaveErrorKind;

// A compiled module. All that is read from it lives until `halfwave_code_free`.
typedef struct HalfwaveCode HalfwaveCode;

// LLVM IR whose definitions are linked into any number of sources, such as `ocml.bc`.
typedef struct HalfwaveLibrary HalfwaveLibrary;

// How to compile. All zeros are the defaults.
typedef struct {
  // Where the functions and variables are that the source lacks.
  const HalfwaveLibrary *const *libraries;
  // How many there are.
  size_t library_count;
  // The LDS bytes that launches will add, which decide how many registers cost no occupancy.
  uint32_t dynamic_lds;
  // Lets every sum and product fuse, as if marked `contract`.
  bool contract;
  // Adds a line table.
  bool line_table;
  // Switches off every optimisation pass.
  bool no_optimize;
} HalfwaveOptions;

// Why a call failed. Free it with `halfwave_error_free`.
typedef struct {
  // That of the first error.
  HalfwaveErrorKind kind;
  // Its line from 1, or 0 if it has none.
  uint32_t line;
  // Its byte within the line from 1, or 0.
  uint32_t column;
  // A line for each error, with its place.
  const char *message;
  // What to do about the first, or an empty text.
  const char *help;
} HalfwaveError;

// Where an argument goes.
typedef struct {
  // Bytes from the start of the argument segment.
  uint32_t offset;
  // Its size in bytes.
  uint32_t size;
  // Whether it is the address of device memory.
  bool is_buffer;
} HalfwaveArgument;

// What a kernel takes, with all that it calls.
typedef struct {
  // Its symbol.
  const char *name;
  // The arguments that the caller gives, in order. The runtime adds the hidden ones.
  const HalfwaveArgument *arguments;
  // How many there are.
  size_t argument_count;
  // The size of the argument segment, with the hidden arguments.
  uint32_t argument_bytes;
  // Scalar registers.
  uint32_t sgprs;
  // Vector registers.
  uint32_t vgprs;
  // Accumulation registers.
  uint32_t agprs;
  // The fixed LDS of a workgroup.
  uint32_t lds_bytes;
  // The private memory of a work-item.
  uint32_t scratch_bytes;
  // How many of its waves fit on a SIMD.
  uint32_t occupancy;
} HalfwaveKernel;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version and the build, for reports and for the keys of caches.
const char *halfwave_version(void);

// Compiles `size` bytes of CLIF, or of LLVM IR as text or bitcode, for a target such as "gfx942".
//
// On failure it gives null, and sets `*error`. `options` and `error` may be null.
//
// # Safety
// Each pointer must be null, or valid for its size.
HalfwaveCode *halfwave_compile(const void *source,
                               size_t size,
                               const char *target,
                               const HalfwaveOptions *options,
                               HalfwaveError **error);

// Reads `size` bytes of LLVM IR as a library, for which `name` stands in errors. It keeps a copy.
//
// On failure it gives null, and sets `*error` unless that is null.
//
// # Safety
// Each pointer must be null, or valid for its size.
HalfwaveLibrary *halfwave_library_new(const char *name,
                                      const void *contents,
                                      size_t size,
                                      HalfwaveError **error);

// Frees a library, or does nothing with null.
void halfwave_library_free(HalfwaveLibrary *library);

// The loadable code object, whose size goes in `*size`. Neither argument may be null.
const uint8_t *halfwave_code_object(const HalfwaveCode *code, size_t *size);

// The same code as text for an assembler, or null after a fault in halfwave.
const char *halfwave_code_assembly(const HalfwaveCode *code);

// The kernel at `index` in the module's order, or null past the last.
const HalfwaveKernel *halfwave_code_kernel(const HalfwaveCode *code, size_t index);

// Frees a compiled module, or does nothing with null.
void halfwave_code_free(HalfwaveCode *code);

// Frees an error, or does nothing with null.
//
// # Safety
// It must be as halfwave gave it.
void halfwave_error_free(HalfwaveError *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HALFWAVE_H */
