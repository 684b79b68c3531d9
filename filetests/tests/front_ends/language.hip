// Parts of C++ that device code uses, one kernel for each. Every result is exact. `CHOSEN` names the
// one kernel to emit. A kernel is a function of a work-item's number and of three words of input.

#define DEVICE __attribute__((device))
#define NOINLINE __attribute__((device, noinline))
#define SHARED __attribute__((shared))
#define KERNEL(name) DEVICE inline u64 name##_body(u32 id, u32 a, u32 b, u32 c, const u32 *in)

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using u128 = unsigned __int128;
template <class T, int N> using vector = T __attribute__((ext_vector_type(N)));

template <class To, class From> DEVICE To bits(const From &from) { return __builtin_bit_cast(To, from); }
DEVICE inline u64 mix(u64 hash, u64 word) { return (hash ^ word) * 0x100000001b3 + (hash >> 29); }
DEVICE inline float small_float(u32 word) { return float(int(word % 4001) - 2000) / 16; }

DEVICE inline void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL(bit_fields) {
  struct __attribute__((packed)) Fields { u32 low : 3; int middle : 13; u64 wide : 37; bool flag : 1; };
  Fields fields[3] = {};
  fields[a % 3] = {a & 7, int(b) >> 19, u64(c) << 5, (a & 8) != 0};
  fields[b % 3].middle /= 3;
  u64 hash = 0;
  for (Fields &each : fields) hash = mix(mix(hash, each.low + each.middle), each.wide + each.flag);
  return hash;
}

KERNEL(odd_integers) {
  _BitInt(19) x = a, y = b | 1;
  unsigned _BitInt(47) z = u64(c) * a;
  _BitInt(100) wide = _BitInt(100)(int(a)) * int(b) * int(c);
  return mix(mix(x / y + (x >> c % 19), z % 1000003 + (z << 9)), u64(wide >> 40));
}

KERNEL(wide_integers) {
  u128 x = u128(u64(a) << 32 | b) * (u64(c) << 29 | a);
  u128 shifted = x >> (b & 127) ^ x << (c & 127);
  u128 quotient = x / (u128(b | 1) << (a & 63));
  return mix(mix(u64(shifted), u64(shifted >> 64)), u64(quotient) + (__int128(x) < __int128(shifted)));
}

KERNEL(checked_arithmetic) {
  int sum; long product; u8 difference; short narrow;
  u32 flags = __builtin_add_overflow(int(a), int(b), &sum);
  flags = 2 * flags + __builtin_mul_overflow(long(int(a)) << (c & 7), long(int(b)), &product);
  flags = 2 * flags + __builtin_sub_overflow(u8(a), u8(b), &difference);
  flags = 2 * flags + __builtin_mul_overflow(int(a) >> 24, b >> 23, &narrow);
  return mix(mix(flags, sum + long(difference) + narrow), product);
}

KERNEL(bit_tricks) {
  u64 wide = u64(a) << 32 | b;
  u64 counts = __builtin_clz(a >> c % 32 | 1) + 64 * __builtin_ctzl(wide << c % 32 | 1ul << 63) + 8192 * __builtin_popcountl(wide);
  u64 turned = __builtin_rotateleft64(wide, c) ^ __builtin_rotateright16(a, b) ^ __builtin_bitreverse8(c);
  return mix(mix(counts, turned), __builtin_bswap64(wide) + __builtin_bswap16(c) + __builtin_parity(a));
}

struct Large { u32 words[37]; double scale; };
struct Small { u8 tag; vector<short, 3> shorts; float weight; };

NOINLINE inline Large fill(u32 seed) {
  Large large;
  for (u32 &word : large.words) word = seed = seed * 1664525 + 1013904223;
  large.scale = seed % 64;
  return large;
}

NOINLINE inline Small shrink(Large large, Small small, u32 at) {
  large.words[at % 37] = small.tag;
  return {u8(large.words[3]), small.shorts + short(large.words[at % 5]), float(large.scale) * small.weight};
}

KERNEL(structs_by_value) {
  Large large = fill(a);
  Small small = shrink(large, {u8(b), {1, short(c), 3}, 0.5f}, c);
  return mix(mix(small.tag + large.words[c % 37], small.shorts.y - small.shorts.z), bits<u32>(small.weight));
}

struct Shape {
  DEVICE virtual u32 area(u32 scale) const { return scale; }
};
struct Square : Shape {
  u32 side;
  DEVICE explicit Square(u32 side) : side(side) {}
  DEVICE u32 area(u32 scale) const override { return side * side * scale; }
};

KERNEL(virtual_calls) {
  Shape plain;
  Square square(b);
  const Shape *shapes[] = {&plain, &square};
  return shapes[a & 1]->area(c);
}

NOINLINE inline u32 twice(u32 x) { return 2 * x; }
NOINLINE inline u32 squared(u32 x) { return x * x; }
NOINLINE inline u32 inverted(u32 x) { return ~x; }

KERNEL(function_pointers) {
  u32 (*const steps[])(u32) = {twice, squared, inverted};
  for (u32 turn = 0; turn < c % 4; turn++) b = steps[(a >> 2 * turn) % 3](b);
  return b;
}

NOINLINE inline u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL(recursion) { return fibonacci(a % 7); }

KERNEL(lambdas_and_destructors) {
  struct Guard {
    u64 &hash;
    u32 word;
    DEVICE ~Guard() { hash = mix(hash, word); }
  };
  u64 hash = 1;
  auto visit = [&](auto step) {
    for (u32 turn = 0; turn < 6; turn++) {
      Guard guard{hash, turn};
      if (a >> turn & 1) continue;
      if (step(turn) % 5 == 0) return;
      if (c >> turn & 3) Guard inner{hash, b}; else break;
    }
  };
  visit([=](u32 turn) { return b + turn; });
  return hash;
}

KERNEL(switches) {
  u32 total = 0;
  switch (a % 11) {
    case 0: total = 17; break;
    case 1: total = 4; break;
    case 2: total = 99; break;
    case 3: total = 23; break;
    case 5: total = 8; break;
    case 7: total = 1000; break;
  }
  switch (b % 300) {
    case 0 ... 40: total += c; [[fallthrough]];
    case 77: total *= 3; break;
    case 100 ... 120: return total ^ c;
    case 200: case 202: case 204: total = -total; [[fallthrough]];
    default: total += "switches"[c % 8];
  }
  return total;
}

KERNEL(irreducible_loops) {
  u32 turns = c % 9;
  if (a & 1) goto second;
first:
  b = b * 3 + 1;
  if (turns-- == 0) return b;
second:
  b ^= b >> 3;
  if (b & 4) goto first;
  if (turns-- == 0) return ~u64(b);
  b += a;
  goto second;
}

KERNEL(private_arrays) {
  u16 keys[13];
  for (u32 at = 0; at < 13; at++) keys[at] = in[(id + 7 * at) % 512];
  for (u32 at = 1; at < 13; at++)
    for (u32 hole = at; hole > 0 && keys[hole - 1] > keys[hole]; hole--) {
      u16 moved = keys[hole];
      keys[hole] = keys[hole - 1];
      keys[hole - 1] = moved;
    }
  return mix(keys[a % 13], keys[6]);
}

KERNEL(unaligned_copies) {
  u8 bytes[40];
  __builtin_memset(bytes, c, sizeof bytes);
  __builtin_memcpy(bytes + a % 7, reinterpret_cast<const u8 *>(in) + b % 100, c % 23);
  __builtin_memmove(bytes + b % 5, bytes + c % 5, 19);
  u64 word;
  __builtin_memcpy(&word, bytes + a % 17, sizeof word);
  return word;
}

KERNEL(pointers_into_any_memory) {
  SHARED static u32 shared[96];
  u32 mine[2] = {b, c};
  shared[id % 96] = a;
  barrier();
  const u32 *choices[] = {&shared[b % 96], &mine[c & 1], &in[b % 512], nullptr};
  const u32 *chosen = choices[a >> 7 & 3];
  return chosen ? *chosen : 5;
}

KERNEL(atomics) {
  SHARED static struct { u32 sum; int least; u64 mask; u16 halves[2]; u8 bytes[4]; float total; u32 product; } shared;
  if (id % 96 == 0) shared = {0, 0, 0, {}, {}, 0, 1};
  barrier();
  __atomic_fetch_add(&shared.sum, a, __ATOMIC_RELAXED);
  __atomic_fetch_min(&shared.least, int(b), __ATOMIC_ACQ_REL);
  __atomic_fetch_xor(&shared.mask, u64(a) * b, __ATOMIC_SEQ_CST);
  __atomic_fetch_sub(&shared.halves[c & 1], u16(a), __ATOMIC_RELAXED);
  __atomic_fetch_add(&shared.bytes[c & 3], u8(b), __ATOMIC_RELAXED);
  __atomic_fetch_add(&shared.total, small_float(c), __ATOMIC_RELAXED);
  u32 seen = 1;
  while (!__atomic_compare_exchange_n(&shared.product, &seen, seen * (c | 1), true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
  barrier();
  u64 hash = mix(mix(shared.sum, shared.least), shared.mask + shared.product);
  return mix(mix(hash, bits<u32>(shared.halves)), bits<u32>(shared.bytes) + bits<u32>(shared.total));
}

KERNEL(integer_vectors) {
  auto bytes = bits<vector<u8, 8>>(u64(a) << 32 | b);
  auto shorts = __builtin_convertvector(bytes.s7531, vector<short, 4>) * short(c) >> (short(a) & 7);
  shorts[b & 3] = bytes[c & 7];
  shorts = shorts < shorts.wzyx ? __builtin_elementwise_add_sat(shorts, shorts.yxwz) : -shorts;
  vector<int, 3> triple = __builtin_convertvector(shorts.xyz, vector<int, 3>) / (int(c >> 20) + 1);
  bytes = __builtin_elementwise_max(bytes, bytes.s12345670 + u8(c));
  u32 flags = bits<u8>(__builtin_convertvector(bytes > 128, vector<bool, 8>));
  return mix(mix(bits<u64>(shorts), bits<u64>(bytes)), __builtin_reduce_add(triple) + flags);
}

template <class T> DEVICE u64 narrow_floats(u32 a, u32 b, u32 c) {
  vector<T, 3> x = {T(small_float(a)), T(small_float(b)), T(small_float(c))};
  vector<T, 3> y = x * x.zxy;
  y = y - x.yyz;
  y[a % 3] = y[b % 3] / T(3);
  y = __builtin_elementwise_abs(y);
  return mix(mix(bits<u16>(T(y.x)), bits<u16>(T(y.y))), int(y.z) + (x.x < x.y));
}

KERNEL(half_vectors) { return narrow_floats<_Float16>(a, b, c); }

KERNEL(bf16_vectors) { return narrow_floats<__bf16>(a, b, c); }

KERNEL(floats) {
  float x = small_float(a), y = small_float(b) + 0.03f;
  double wide = double(long(u64(a) << 32 | c)) / y;
  int exponent;
  float fraction = __builtin_frexpf(y, &exponent);
  u64 hash = mix(bits<u32>(x / y + __builtin_sqrtf(__builtin_fabsf(y))), bits<u64>(__builtin_sqrt(__builtin_fabs(wide))));
  hash = mix(hash, long(__builtin_round(wide / 4096)) + long(__builtin_floorf(x)) + __builtin_lrintf(x));
  hash = mix(hash, bits<u32>(__builtin_fmaf(x, y, __builtin_ldexpf(fraction, c % 9))) + exponent);
  return mix(hash, __builtin_isnormal(bits<float>(a >> c % 12)) + 2 * __builtin_isnan(bits<float>(b | 0x7e800000)));
}

struct Entry { const char *name; u8 length; const Entry *next; };
__attribute__((constant)) const Entry entries[] = {{"one", 3, &entries[2]}, {"three", 5, nullptr}, {"eleven", 6, &entries[1]}};

KERNEL(constant_tables) {
  u64 hash = 0;
  for (const Entry *entry = &entries[a % 3]; entry; entry = entry->next) hash = mix(hash, entry->name[b % entry->length]);
  return hash;
}

#define JOIN(a, b) a##b
#define BODY(name) JOIN(name, _body)

extern "C" __attribute__((global)) void CHOSEN(const u32 *in, u32 *out) {
  u32 id = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
  reinterpret_cast<u64 *>(out)[id] = BODY(CHOSEN)(id, in[3 * id], in[3 * id + 1], in[3 * id + 2], in);
}
