//! Rows of the local data share.

macro_rules! lds_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    //              gfx7 900 942  11

    // Loads and stores.
    DsReadU8        [ 58  58  58  58] load(Lds, 1).gfx11("ds_load_u8");
    DsReadI8        [ 57  57  57  57] load_signed(Lds, 1, Whole).gfx11("ds_load_i8");
    DsReadU16       [ 60  60  60  60] load(Lds, 2).gfx11("ds_load_u16");
    DsReadI16       [ 59  59  59  59] load_signed(Lds, 2, Whole).gfx11("ds_load_i16");
    DsReadB32       [ 54  54  54  54] load(Lds, 4).gfx11("ds_load_b32");
    DsReadB64       [118 118 118 118] load(Lds, 8).gfx11("ds_load_b64");
    DsReadB96       [254 254 254 254] load(Lds, 12).gfx11("ds_load_b96");
    DsReadB128      [255 255 255 255] load(Lds, 16).gfx11("ds_load_b128");
    DsReadU8D16     [  _  86  86 162] load_unsigned(Lds, 1, Low).gfx11("ds_load_u8_d16");
    DsReadU8D16Hi   [  _  87  87 163] load_unsigned(Lds, 1, High).gfx11("ds_load_u8_d16_hi");
    DsReadI8D16     [  _  88  88 164] load_signed(Lds, 1, Low).gfx11("ds_load_i8_d16");
    DsReadI8D16Hi   [  _  89  89 165] load_signed(Lds, 1, High).gfx11("ds_load_i8_d16_hi");
    DsReadU16D16    [  _  90  90 166] load_unsigned(Lds, 2, Low).gfx11("ds_load_u16_d16");
    DsReadU16D16Hi  [  _  91  91 167] load_unsigned(Lds, 2, High).gfx11("ds_load_u16_d16_hi");
    DsWriteB8       [ 30  30  30  30] store(Lds, 1).gfx11("ds_store_b8");
    DsWriteB16      [ 31  31  31  31] store(Lds, 2).gfx11("ds_store_b16");
    DsWriteB32      [ 13  13  13  13] store(Lds, 4).gfx11("ds_store_b32");
    DsWriteB64      [ 77  77  77  77] store(Lds, 8).gfx11("ds_store_b64");
    DsWriteB96      [222 222 222 222] store(Lds, 12).gfx11("ds_store_b96");
    DsWriteB128     [223 223 223 223] store(Lds, 16).gfx11("ds_store_b128");
    DsWriteB8D16Hi  [  _  84  84 160] store_high(Lds, 1).gfx11("ds_store_b8_d16_hi");
    DsWriteB16D16Hi [  _  85  85 161] store_high(Lds, 2).gfx11("ds_store_b16_d16_hi");
    DsRead2B32      [ 55  55  55  55] lds(Access::Load2 { bytes: 4, stride64: false }).gfx11("ds_load_2addr_b32");
    DsRead2st64B32  [ 56  56  56  56] lds(Access::Load2 { bytes: 4, stride64: true }).gfx11("ds_load_2addr_stride64_b32");
    DsRead2B64      [119 119 119 119] lds(Access::Load2 { bytes: 8, stride64: false }).gfx11("ds_load_2addr_b64");
    DsRead2st64B64  [120 120 120 120] lds(Access::Load2 { bytes: 8, stride64: true }).gfx11("ds_load_2addr_stride64_b64");
    DsWrite2B32     [ 14  14  14  14] lds(Access::Store2 { bytes: 4, stride64: false }).gfx11("ds_store_2addr_b32");
    DsWrite2st64B32 [ 15  15  15  15] lds(Access::Store2 { bytes: 4, stride64: true }).gfx11("ds_store_2addr_stride64_b32");
    DsWrite2B64     [ 78  78  78  78] lds(Access::Store2 { bytes: 8, stride64: false }).gfx11("ds_store_2addr_b64");
    DsWrite2st64B64 [ 79  79  79  79] lds(Access::Store2 { bytes: 8, stride64: true }).gfx11("ds_store_2addr_stride64_b64");

    // Atomics.
    DsWrxchgRtnB32  [ 45  45  45  45] lds_returning(AtomicOp::Swap, 4).gfx11("ds_storexchg_rtn_b32");
    DsCmpstB32      [ 16  16  16  16] atomic(Lds, AtomicOp::CompareSwap, 4).gfx11("ds_cmpstore_b32");
    DsCmpstRtnB32   [ 48  48  48  48] lds_returning(AtomicOp::CompareSwap, 4).gfx11("ds_cmpstore_rtn_b32");
    DsAddU32        [  0   0   0   0] atomic(Lds, AtomicOp::Add, 4);
    DsAddRtnU32     [ 32  32  32  32] lds_returning(AtomicOp::Add, 4);
    DsSubU32        [  1   1   1   1] atomic(Lds, AtomicOp::Sub, 4);
    DsSubRtnU32     [ 33  33  33  33] lds_returning(AtomicOp::Sub, 4);
    DsMinI32        [  5   5   5   5] atomic(Lds, AtomicOp::SMin, 4);
    DsMinRtnI32     [ 37  37  37  37] lds_returning(AtomicOp::SMin, 4);
    DsMinU32        [  7   7   7   7] atomic(Lds, AtomicOp::UMin, 4);
    DsMinRtnU32     [ 39  39  39  39] lds_returning(AtomicOp::UMin, 4);
    DsMaxI32        [  6   6   6   6] atomic(Lds, AtomicOp::SMax, 4);
    DsMaxRtnI32     [ 38  38  38  38] lds_returning(AtomicOp::SMax, 4);
    DsMaxU32        [  8   8   8   8] atomic(Lds, AtomicOp::UMax, 4);
    DsMaxRtnU32     [ 40  40  40  40] lds_returning(AtomicOp::UMax, 4);
    DsAndB32        [  9   9   9   9] atomic(Lds, AtomicOp::And, 4);
    DsAndRtnB32     [ 41  41  41  41] lds_returning(AtomicOp::And, 4);
    DsOrB32         [ 10  10  10  10] atomic(Lds, AtomicOp::Or, 4);
    DsOrRtnB32      [ 42  42  42  42] lds_returning(AtomicOp::Or, 4);
    DsXorB32        [ 11  11  11  11] atomic(Lds, AtomicOp::Xor, 4);
    DsXorRtnB32     [ 43  43  43  43] lds_returning(AtomicOp::Xor, 4);
    DsIncU32        [  3   3   3   3] atomic(Lds, AtomicOp::Inc, 4);
    DsIncRtnU32     [ 35  35  35  35] lds_returning(AtomicOp::Inc, 4);
    DsDecU32        [  4   4   4   4] atomic(Lds, AtomicOp::Dec, 4);
    DsDecRtnU32     [ 36  36  36  36] lds_returning(AtomicOp::Dec, 4);
    DsAddF32        [  _  21  21  21] atomic(Lds, AtomicOp::FAdd, 4);
    DsAddRtnF32     [  _  53  53 121] lds_returning(AtomicOp::FAdd, 4);
    DsMinF32        [ 18  18  18  18] atomic(Lds, AtomicOp::FMin, 4);
    DsMinRtnF32     [ 50  50  50  50] lds_returning(AtomicOp::FMin, 4);
    DsMaxF32        [ 19  19  19  19] atomic(Lds, AtomicOp::FMax, 4);
    DsMaxRtnF32     [ 51  51  51  51] lds_returning(AtomicOp::FMax, 4);
    DsWrxchgRtnB64  [109 109 109 109] lds_returning(AtomicOp::Swap, 8).gfx11("ds_storexchg_rtn_b64");
    DsCmpstB64      [ 80  80  80  80] atomic(Lds, AtomicOp::CompareSwap, 8).gfx11("ds_cmpstore_b64");
    DsCmpstRtnB64   [112 112 112 112] lds_returning(AtomicOp::CompareSwap, 8).gfx11("ds_cmpstore_rtn_b64");
    DsAddU64        [ 64  64  64  64] atomic(Lds, AtomicOp::Add, 8);
    DsAddRtnU64     [ 96  96  96  96] lds_returning(AtomicOp::Add, 8);
    DsSubU64        [ 65  65  65  65] atomic(Lds, AtomicOp::Sub, 8);
    DsSubRtnU64     [ 97  97  97  97] lds_returning(AtomicOp::Sub, 8);
    DsMinI64        [ 69  69  69  69] atomic(Lds, AtomicOp::SMin, 8);
    DsMinRtnI64     [101 101 101 101] lds_returning(AtomicOp::SMin, 8);
    DsMinU64        [ 71  71  71  71] atomic(Lds, AtomicOp::UMin, 8);
    DsMinRtnU64     [103 103 103 103] lds_returning(AtomicOp::UMin, 8);
    DsMaxI64        [ 70  70  70  70] atomic(Lds, AtomicOp::SMax, 8);
    DsMaxRtnI64     [102 102 102 102] lds_returning(AtomicOp::SMax, 8);
    DsMaxU64        [ 72  72  72  72] atomic(Lds, AtomicOp::UMax, 8);
    DsMaxRtnU64     [104 104 104 104] lds_returning(AtomicOp::UMax, 8);
    DsAndB64        [ 73  73  73  73] atomic(Lds, AtomicOp::And, 8);
    DsAndRtnB64     [105 105 105 105] lds_returning(AtomicOp::And, 8);
    DsOrB64         [ 74  74  74  74] atomic(Lds, AtomicOp::Or, 8);
    DsOrRtnB64      [106 106 106 106] lds_returning(AtomicOp::Or, 8);
    DsXorB64        [ 75  75  75  75] atomic(Lds, AtomicOp::Xor, 8);
    DsXorRtnB64     [107 107 107 107] lds_returning(AtomicOp::Xor, 8);
    DsIncU64        [ 67  67  67  67] atomic(Lds, AtomicOp::Inc, 8);
    DsIncRtnU64     [ 99  99  99  99] lds_returning(AtomicOp::Inc, 8);
    DsDecU64        [ 68  68  68  68] atomic(Lds, AtomicOp::Dec, 8);
    DsDecRtnU64     [100 100 100 100] lds_returning(AtomicOp::Dec, 8);
    DsAddF64        [  _   _  92   _] atomic(Lds, AtomicOp::FAdd, 8);
    DsAddRtnF64     [  _   _ 124   _] lds_returning(AtomicOp::FAdd, 8);
    DsMinF64        [ 82  82  82  82] atomic(Lds, AtomicOp::FMin, 8);
    DsMinRtnF64     [114 114 114 114] lds_returning(AtomicOp::FMin, 8);
    DsMaxF64        [ 83  83  83  83] atomic(Lds, AtomicOp::FMax, 8);
    DsMaxRtnF64     [115 115 115 115] lds_returning(AtomicOp::FMax, 8);
    DsPkAddF16      [  _   _  23   _] atomic(Lds, AtomicOp::PackedAddF16, 4);
    DsPkAddRtnF16   [  _   _ 183   _] lds_returning(AtomicOp::PackedAddF16, 4);
    DsPkAddBf16     [  _   _  24   _] atomic(Lds, AtomicOp::PackedAddBf16, 4);
    DsPkAddRtnBf16  [  _   _ 184   _] lds_returning(AtomicOp::PackedAddBf16, 4);

    // Across lanes. A swizzle has its data in the address slot and its pattern in the offset.
    DsSwizzleB32    [ 53  61  61  53] lds_crossbar([I32.vgpr()]);
    DsPermuteB32    [  _  62  62 178] lds_crossbar([I32.vgpr(), I32.vector()]);
    DsBpermuteB32   [  _  63  63 179] lds_crossbar([I32.vgpr(), I32.vector()]);
} } }
pub(super) use lds_rows;
