//! Rows of the local data share.

macro_rules! lds_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    // Loads and stores.
    DsReadU8        [Gfx7 58, Gfx11 58 "ds_load_u8"]                    load(Lds, 1);
    DsReadI8        [Gfx7 57, Gfx11 57 "ds_load_i8"]                    load_signed(Lds, 1, Whole);
    DsReadU16       [Gfx7 60, Gfx11 60 "ds_load_u16"]                   load(Lds, 2);
    DsReadI16       [Gfx7 59, Gfx11 59 "ds_load_i16"]                   load_signed(Lds, 2, Whole);
    DsReadB32       [Gfx7 54, Gfx11 54 "ds_load_b32"]                   load(Lds, 4);
    DsReadB64       [Gfx7 118, Gfx11 118 "ds_load_b64"]                 load(Lds, 8);
    DsReadB96       [Gfx7 254, Gfx11 254 "ds_load_b96"]                 load(Lds, 12);
    DsReadB128      [Gfx7 255, Gfx11 255 "ds_load_b128"]                load(Lds, 16);
    DsReadU8D16     [Gfx9 86, Gfx10 162, Gfx11 162 "ds_load_u8_d16"]    load_unsigned(Lds, 1, Low);
    DsReadU8D16Hi   [Gfx9 87, Gfx10 163, Gfx11 163 "ds_load_u8_d16_hi"] load_unsigned(Lds, 1, High);
    DsReadI8D16     [Gfx9 88, Gfx10 164, Gfx11 164 "ds_load_i8_d16"]    load_signed(Lds, 1, Low);
    DsReadI8D16Hi   [Gfx9 89, Gfx10 165, Gfx11 165 "ds_load_i8_d16_hi"] load_signed(Lds, 1, High);
    DsReadU16D16    [Gfx9 90, Gfx10 166, Gfx11 166 "ds_load_u16_d16"]   load_unsigned(Lds, 2, Low);
    DsReadU16D16Hi  [Gfx9 91, Gfx10 167, Gfx11 167 "ds_load_u16_d16_hi"] load_unsigned(Lds, 2, High);
    DsReadB64TrB4   [Gfx950 224]                                        load_transposed(Lds, 8, 4);
    DsReadB96TrB6   [Gfx950 225]                                        load_transposed(Lds, 12, 6);
    DsReadB64TrB8   [Gfx950 226]                                        load_transposed(Lds, 8, 8);
    DsReadB64TrB16  [Gfx950 227]                                        load_transposed(Lds, 8, 16);
    DsWriteB8       [Gfx7 30, Gfx11 30 "ds_store_b8"]                   store(Lds, 1);
    DsWriteB16      [Gfx7 31, Gfx11 31 "ds_store_b16"]                  store(Lds, 2);
    DsWriteB32      [Gfx7 13, Gfx11 13 "ds_store_b32"]                  store(Lds, 4);
    DsWriteB64      [Gfx7 77, Gfx11 77 "ds_store_b64"]                  store(Lds, 8);
    DsWriteB96      [Gfx7 222, Gfx11 222 "ds_store_b96"]                store(Lds, 12);
    DsWriteB128     [Gfx7 223, Gfx11 223 "ds_store_b128"]               store(Lds, 16);
    DsWriteB8D16Hi  [Gfx9 84, Gfx10 160, Gfx11 160 "ds_store_b8_d16_hi"] store_high(Lds, 1);
    DsWriteB16D16Hi [Gfx9 85, Gfx10 161, Gfx11 161 "ds_store_b16_d16_hi"] store_high(Lds, 2);
    DsRead2B32      [Gfx7 55, Gfx11 55 "ds_load_2addr_b32"]             lds(Access::Load2 { bytes: 4, stride64: false });
    DsRead2st64B32  [Gfx7 56, Gfx11 56 "ds_load_2addr_stride64_b32"]    lds(Access::Load2 { bytes: 4, stride64: true });
    DsRead2B64      [Gfx7 119, Gfx11 119 "ds_load_2addr_b64"]           lds(Access::Load2 { bytes: 8, stride64: false });
    DsRead2st64B64  [Gfx7 120, Gfx11 120 "ds_load_2addr_stride64_b64"]  lds(Access::Load2 { bytes: 8, stride64: true });
    DsWrite2B32     [Gfx7 14, Gfx11 14 "ds_store_2addr_b32"]            lds(Access::Store2 { bytes: 4, stride64: false });
    DsWrite2st64B32 [Gfx7 15, Gfx11 15 "ds_store_2addr_stride64_b32"]   lds(Access::Store2 { bytes: 4, stride64: true });
    DsWrite2B64     [Gfx7 78, Gfx11 78 "ds_store_2addr_b64"]            lds(Access::Store2 { bytes: 8, stride64: false });
    DsWrite2st64B64 [Gfx7 79, Gfx11 79 "ds_store_2addr_stride64_b64"]   lds(Access::Store2 { bytes: 8, stride64: true });

    // Atomics.
    DsWrxchgRtnB32 [Gfx7 45, Gfx11 45 "ds_storexchg_rtn_b32"] lds_returning(AtomicOp::Swap, 4);
    DsCmpstB32     [Gfx7 16, Gfx11 16 "ds_cmpstore_b32"]    atomic(Lds, AtomicOp::CompareSwap, 4);
    DsCmpstRtnB32  [Gfx7 48, Gfx11 48 "ds_cmpstore_rtn_b32"] lds_returning(AtomicOp::CompareSwap, 4);
    DsAddU32       [Gfx7 0]                                 atomic(Lds, AtomicOp::Add, 4);
    DsAddRtnU32    [Gfx7 32]                                lds_returning(AtomicOp::Add, 4);
    DsSubU32       [Gfx7 1]                                 atomic(Lds, AtomicOp::Sub, 4);
    DsSubRtnU32    [Gfx7 33]                                lds_returning(AtomicOp::Sub, 4);
    DsMinI32       [Gfx7 5]                                 atomic(Lds, AtomicOp::SMin, 4);
    DsMinRtnI32    [Gfx7 37]                                lds_returning(AtomicOp::SMin, 4);
    DsMinU32       [Gfx7 7]                                 atomic(Lds, AtomicOp::UMin, 4);
    DsMinRtnU32    [Gfx7 39]                                lds_returning(AtomicOp::UMin, 4);
    DsMaxI32       [Gfx7 6]                                 atomic(Lds, AtomicOp::SMax, 4);
    DsMaxRtnI32    [Gfx7 38]                                lds_returning(AtomicOp::SMax, 4);
    DsMaxU32       [Gfx7 8]                                 atomic(Lds, AtomicOp::UMax, 4);
    DsMaxRtnU32    [Gfx7 40]                                lds_returning(AtomicOp::UMax, 4);
    DsAndB32       [Gfx7 9]                                 atomic(Lds, AtomicOp::And, 4);
    DsAndRtnB32    [Gfx7 41]                                lds_returning(AtomicOp::And, 4);
    DsOrB32        [Gfx7 10]                                atomic(Lds, AtomicOp::Or, 4);
    DsOrRtnB32     [Gfx7 42]                                lds_returning(AtomicOp::Or, 4);
    DsXorB32       [Gfx7 11]                                atomic(Lds, AtomicOp::Xor, 4);
    DsXorRtnB32    [Gfx7 43]                                lds_returning(AtomicOp::Xor, 4);
    DsIncU32       [Gfx7 3]                                 atomic(Lds, AtomicOp::Inc, 4);
    DsIncRtnU32    [Gfx7 35]                                lds_returning(AtomicOp::Inc, 4);
    DsDecU32       [Gfx7 4]                                 atomic(Lds, AtomicOp::Dec, 4);
    DsDecRtnU32    [Gfx7 36]                                lds_returning(AtomicOp::Dec, 4);
    DsAddF32       [Gfx9 21]                                atomic(Lds, AtomicOp::FAdd, 4);
    DsAddRtnF32    [Gfx9 53, Gfx10 85, Gfx11 121]           lds_returning(AtomicOp::FAdd, 4);
    DsMinF32       [Gfx7 18, Gfx12 18 "ds_min_num_f32"]     atomic(Lds, AtomicOp::FMin, 4);
    DsMinRtnF32    [Gfx7 50, Gfx12 50 "ds_min_num_rtn_f32"] lds_returning(AtomicOp::FMin, 4);
    DsMaxF32       [Gfx7 19, Gfx12 19 "ds_max_num_f32"]     atomic(Lds, AtomicOp::FMax, 4);
    DsMaxRtnF32    [Gfx7 51, Gfx12 51 "ds_max_num_rtn_f32"] lds_returning(AtomicOp::FMax, 4);
    DsWrxchgRtnB64 [Gfx7 109, Gfx11 109 "ds_storexchg_rtn_b64"] lds_returning(AtomicOp::Swap, 8);
    DsCmpstB64     [Gfx7 80, Gfx11 80 "ds_cmpstore_b64"]    atomic(Lds, AtomicOp::CompareSwap, 8);
    DsCmpstRtnB64  [Gfx7 112, Gfx11 112 "ds_cmpstore_rtn_b64"] lds_returning(AtomicOp::CompareSwap, 8);
    DsAddU64       [Gfx7 64]                                atomic(Lds, AtomicOp::Add, 8);
    DsAddRtnU64    [Gfx7 96]                                lds_returning(AtomicOp::Add, 8);
    DsSubU64       [Gfx7 65]                                atomic(Lds, AtomicOp::Sub, 8);
    DsSubRtnU64    [Gfx7 97]                                lds_returning(AtomicOp::Sub, 8);
    DsMinI64       [Gfx7 69]                                atomic(Lds, AtomicOp::SMin, 8);
    DsMinRtnI64    [Gfx7 101]                               lds_returning(AtomicOp::SMin, 8);
    DsMinU64       [Gfx7 71]                                atomic(Lds, AtomicOp::UMin, 8);
    DsMinRtnU64    [Gfx7 103]                               lds_returning(AtomicOp::UMin, 8);
    DsMaxI64       [Gfx7 70]                                atomic(Lds, AtomicOp::SMax, 8);
    DsMaxRtnI64    [Gfx7 102]                               lds_returning(AtomicOp::SMax, 8);
    DsMaxU64       [Gfx7 72]                                atomic(Lds, AtomicOp::UMax, 8);
    DsMaxRtnU64    [Gfx7 104]                               lds_returning(AtomicOp::UMax, 8);
    DsAndB64       [Gfx7 73]                                atomic(Lds, AtomicOp::And, 8);
    DsAndRtnB64    [Gfx7 105]                               lds_returning(AtomicOp::And, 8);
    DsOrB64        [Gfx7 74]                                atomic(Lds, AtomicOp::Or, 8);
    DsOrRtnB64     [Gfx7 106]                               lds_returning(AtomicOp::Or, 8);
    DsXorB64       [Gfx7 75]                                atomic(Lds, AtomicOp::Xor, 8);
    DsXorRtnB64    [Gfx7 107]                               lds_returning(AtomicOp::Xor, 8);
    DsIncU64       [Gfx7 67]                                atomic(Lds, AtomicOp::Inc, 8);
    DsIncRtnU64    [Gfx7 99]                                lds_returning(AtomicOp::Inc, 8);
    DsDecU64       [Gfx7 68]                                atomic(Lds, AtomicOp::Dec, 8);
    DsDecRtnU64    [Gfx7 100]                               lds_returning(AtomicOp::Dec, 8);
    DsAddF64       [Gfx90a 92]                              atomic(Lds, AtomicOp::FAdd, 8);
    DsAddRtnF64    [Gfx90a 124]                             lds_returning(AtomicOp::FAdd, 8);
    DsMinF64       [Gfx7 82, Gfx12 82 "ds_min_num_f64"]     atomic(Lds, AtomicOp::FMin, 8);
    DsMinRtnF64    [Gfx7 114, Gfx12 114 "ds_min_num_rtn_f64"] lds_returning(AtomicOp::FMin, 8);
    DsMaxF64       [Gfx7 83, Gfx12 83 "ds_max_num_f64"]     atomic(Lds, AtomicOp::FMax, 8);
    DsMaxRtnF64    [Gfx7 115, Gfx12 115 "ds_max_num_rtn_f64"] lds_returning(AtomicOp::FMax, 8);
    DsPkAddF16     [Gfx94 23, Gfx12 154]                    atomic(Lds, AtomicOp::PackedAddF16, 4);
    DsPkAddRtnF16  [Gfx94 183, Gfx12 170]                   lds_returning(AtomicOp::PackedAddF16, 4);
    DsPkAddBf16    [Gfx94 24, Gfx12 155]                    atomic(Lds, AtomicOp::PackedAddBf16, 4);
    DsPkAddRtnBf16 [Gfx94 184, Gfx12 171]                   lds_returning(AtomicOp::PackedAddBf16, 4);

    // Counters.
    DsConsume [Gfx7 61, Gfx9 189, Gfx10 61] lds_counter();
    DsAppend  [Gfx7 62, Gfx9 190, Gfx10 62] lds_counter();

    // The global wave sync. Its count is in the address slot.
    DsGwsInit    [Gfx7 25, Gfx9 153, Gfx10 25, Gfx12 _] gws();
    DsGwsBarrier [Gfx7 29, Gfx9 157, Gfx10 29, Gfx12 _] gws();

    // Across lanes. A swizzle has its data in the address slot and its pattern in the offset.
    DsSwizzleB32  [Gfx7 53, Gfx9 61, Gfx10 53] lds_crossbar([I32.vgpr()]);
    DsPermuteB32  [Gfx9 62, Gfx10 178]         lds_crossbar([I32.vgpr(), I32.vector()]);
    DsBpermuteB32 [Gfx9 63, Gfx10 179]         lds_crossbar([I32.vgpr(), I32.vector()]);
} } }
pub(super) use lds_rows;
