//! Rows of the scalar ALU and the sequencer.

macro_rules! scalar_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    //                       gfx7 900 942  11

    // Arithmetic.
    SAddU32                  [  0   0   0   0] sop2(I32, [I32, I32]).commutes().writes_scc();
    SSubU32                  [  1   1   1   1] sop2(I32, [I32, I32]).writes_scc();
    SAddI32                  [  2   2   2   2] sop2(I32, [I32, I32]).commutes().writes_scc();
    SSubI32                  [  3   3   3   3] sop2(I32, [I32, I32]).writes_scc();
    SAddcU32                 [  4   4   4   4] sop2(I32, [I32, I32]).commutes().reads_scc().writes_scc();
    SSubbU32                 [  5   5   5   5] sop2(I32, [I32, I32]).reads_scc().writes_scc();
    SMinI32                  [  6   6   6  18] sop2(I32, [I32, I32]).writes_scc();
    SMinU32                  [  7   7   7  19] sop2(I32, [I32, I32]).writes_scc();
    SMaxI32                  [  8   8   8  20] sop2(I32, [I32, I32]).writes_scc();
    SMaxU32                  [  9   9   9  21] sop2(I32, [I32, I32]).writes_scc();
    SMulI32                  [ 38  36  36  44] sop2(I32, [I32, I32]).commutes();
    SMulHiU32                [  _  44  44  45] sop2(I32, [I32, I32]).commutes();
    SMulHiI32                [  _  45  45  46] sop2(I32, [I32, I32]).commutes();
    SAbsdiffI32              [ 44  42  42   6] sop2(I32, [I32, I32]).writes_scc();
    SLshl1AddU32             [  _  46  46  14] sop2(I32, [I32, I32]).writes_scc();
    SLshl2AddU32             [  _  47  47  15] sop2(I32, [I32, I32]).writes_scc();
    SLshl3AddU32             [  _  48  48  16] sop2(I32, [I32, I32]).writes_scc();
    SLshl4AddU32             [  _  49  49  17] sop2(I32, [I32, I32]).writes_scc();
    SAbsI32                  [ 52  48  48  21] sop1(I32, [I32]).writes_scc();
    SAddkI32                 [ 15  14  14  15] sopk(I32, [], Signed).accumulates().writes_scc();
    SMulkI32                 [ 16  15  15  16] sopk(I32, [], Signed).accumulates();

    // Moves and selects.
    SMovB32                  [  3   0   0   0] sop1(I32, [I32]);
    SMovB64                  [  4   1   1   1] sop1(I64, [I64]);
    SMovkI32                 [  0   0   0   0] sopk(I32, [], Signed);
    SCmovB32                 [  5   2   2   2] sop1(I32, [I32]).accumulates().reads_scc();
    SCmovB64                 [  6   3   3   3] sop1(I64, [I64]).accumulates().reads_scc();
    SCmovkI32                [  2   1   1   2] sopk(I32, [], Signed).accumulates().reads_scc();
    SCselectB32              [ 10  10  10  48] sop2(I32, [I32, I32]).reads_scc();
    SCselectB64              [ 11  11  11  49] sop2(I64, [I64, I64]).reads_scc();
    SMovrelsB32              [ 46  42  42  64] sop1(I32, [I32.sgpr()]).relative();
    SMovrelsB64              [ 47  43  43  65] sop1(I64, [I64.sgpr()]).relative();
    SMovreldB32              [ 48  44  44  66] sop1(I32, [I32]).relative();
    SMovreldB64              [ 49  45  45  67] sop1(I64, [I64]).relative();
    SPackLlB32B16            [  _  50  50  50] sop2(I32, [I32, I32]);
    SPackLhB32B16            [  _  51  51  51] sop2(I32, [I32, I32]);
    SPackHhB32B16            [  _  52  52  52] sop2(I32, [I32, I32]);
    SPackHlB32B16            [  _   _   _  53] sop2(I32, [I32, I32]);

    // Logic, shifts and bit fields.
    SAndB32                  [ 14  12  12  22] sop2(I32, [I32, I32]).commutes().writes_scc();
    SAndB64                  [ 15  13  13  23] sop2(I64, [I64, I64]).commutes().writes_scc();
    SOrB32                   [ 16  14  14  24] sop2(I32, [I32, I32]).commutes().writes_scc();
    SOrB64                   [ 17  15  15  25] sop2(I64, [I64, I64]).commutes().writes_scc();
    SXorB32                  [ 18  16  16  26] sop2(I32, [I32, I32]).commutes().writes_scc();
    SXorB64                  [ 19  17  17  27] sop2(I64, [I64, I64]).commutes().writes_scc();
    SAndn2B32                [ 20  18  18  34] sop2(I32, [I32, I32]).writes_scc().gfx11("s_and_not1_b32");
    SAndn2B64                [ 21  19  19  35] sop2(I64, [I64, I64]).writes_scc().gfx11("s_and_not1_b64");
    SOrn2B32                 [ 22  20  20  36] sop2(I32, [I32, I32]).writes_scc().gfx11("s_or_not1_b32");
    SOrn2B64                 [ 23  21  21  37] sop2(I64, [I64, I64]).writes_scc().gfx11("s_or_not1_b64");
    SNandB32                 [ 24  22  22  28] sop2(I32, [I32, I32]).commutes().writes_scc();
    SNandB64                 [ 25  23  23  29] sop2(I64, [I64, I64]).commutes().writes_scc();
    SNorB32                  [ 26  24  24  30] sop2(I32, [I32, I32]).commutes().writes_scc();
    SNorB64                  [ 27  25  25  31] sop2(I64, [I64, I64]).commutes().writes_scc();
    SXnorB32                 [ 28  26  26  32] sop2(I32, [I32, I32]).commutes().writes_scc();
    SXnorB64                 [ 29  27  27  33] sop2(I64, [I64, I64]).commutes().writes_scc();
    SNotB32                  [  7   4   4  30] sop1(I32, [I32]).writes_scc();
    SNotB64                  [  8   5   5  31] sop1(I64, [I64]).writes_scc();
    SLshlB32                 [ 30  28  28   8] sop2(I32, [I32, I32]).writes_scc();
    SLshlB64                 [ 31  29  29   9] sop2(I64, [I64, I32]).writes_scc();
    SLshrB32                 [ 32  30  30  10] sop2(I32, [I32, I32]).writes_scc();
    SLshrB64                 [ 33  31  31  11] sop2(I64, [I64, I32]).writes_scc();
    SAshrI32                 [ 34  32  32  12] sop2(I32, [I32, I32]).writes_scc();
    SAshrI64                 [ 35  33  33  13] sop2(I64, [I64, I32]).writes_scc();
    SBfmB32                  [ 36  34  34  42] sop2(I32, [I32, I32]);
    SBfmB64                  [ 37  35  35  43] sop2(I64, [I32, I32]);
    SBfeU32                  [ 39  37  37  38] sop2(I32, [I32, I32]).writes_scc();
    SBfeI32                  [ 40  38  38  39] sop2(I32, [I32, I32]).writes_scc();
    SBfeU64                  [ 41  39  39  40] sop2(I64, [I64, I32]).writes_scc();
    SBfeI64                  [ 42  40  40  41] sop2(I64, [I64, I32]).writes_scc();
    SBrevB32                 [ 11   8   8   4] sop1(I32, [I32]);
    SBrevB64                 [ 12   9   9   5] sop1(I64, [I64]);
    SBcnt0I32B32             [ 13  10  10  22] sop1(I32, [I32]).writes_scc();
    SBcnt0I32B64             [ 14  11  11  23] sop1(I32, [I64]).writes_scc();
    SBcnt1I32B32             [ 15  12  12  24] sop1(I32, [I32]).writes_scc();
    SBcnt1I32B64             [ 16  13  13  25] sop1(I32, [I64]).writes_scc();
    SFf1I32B32               [ 19  16  16   8] sop1(I32, [I32]).gfx11("s_ctz_i32_b32");
    SFf1I32B64               [ 20  17  17   9] sop1(I32, [I64]).gfx11("s_ctz_i32_b64");
    SFlbitI32B32             [ 21  18  18  10] sop1(I32, [I32]).gfx11("s_clz_i32_u32");
    SFlbitI32B64             [ 22  19  19  11] sop1(I32, [I64]).gfx11("s_clz_i32_u64");
    SFlbitI32                [ 23  20  20  12] sop1(I32, [I32]).gfx11("s_cls_i32");
    SFlbitI32I64             [ 24  21  21  13] sop1(I32, [I64]).gfx11("s_cls_i32_i64");
    SSextI32I8               [ 25  22  22  14] sop1(I32, [I32]);
    SSextI32I16              [ 26  23  23  15] sop1(I32, [I32]);
    SBitset0B32              [ 27  24  24  16] sop1(I32, [I32]).accumulates();
    SBitset0B64              [ 28  25  25  17] sop1(I64, [I32]).accumulates();
    SBitset1B32              [ 29  26  26  18] sop1(I32, [I32]).accumulates();
    SBitset1B64              [ 30  27  27  19] sop1(I64, [I32]).accumulates();
    SBitcmp0B32              [ 12  12  12  12] sopc(NONE, [I32, I32]).writes_scc();
    SBitcmp0B64              [ 14  14  14  14] sopc(NONE, [I64, I32]).writes_scc();
    SBitcmp1B32              [ 13  13  13  13] sopc(NONE, [I32, I32]).writes_scc();
    SBitcmp1B64              [ 15  15  15  15] sopc(NONE, [I64, I32]).writes_scc();

    // EXEC.
    SAndSaveexecB32          [  _   _   _  32] saveexec(I32);
    SAndSaveexecB64          [ 36  32  32  33] saveexec(I64);
    SOrSaveexecB32           [  _   _   _  34] saveexec(I32);
    SOrSaveexecB64           [ 37  33  33  35] saveexec(I64);
    SXorSaveexecB32          [  _   _   _  36] saveexec(I32);
    SXorSaveexecB64          [ 38  34  34  37] saveexec(I64);
    SAndn2SaveexecB32        [  _   _   _  48] saveexec(I32).gfx11("s_and_not1_saveexec_b32");
    SAndn2SaveexecB64        [ 39  35  35  49] saveexec(I64).gfx11("s_and_not1_saveexec_b64");
    SOrn2SaveexecB32         [  _   _   _  50] saveexec(I32).gfx11("s_or_not1_saveexec_b32");
    SOrn2SaveexecB64         [ 40  36  36  51] saveexec(I64).gfx11("s_or_not1_saveexec_b64");
    SAndn1SaveexecB32        [  _   _   _  44] saveexec(I32).gfx11("s_and_not0_saveexec_b32");
    SAndn1SaveexecB64        [  _  51  51  45] saveexec(I64).gfx11("s_and_not0_saveexec_b64");

    // Control flow.
    SBranch                  [  2   2   2  32] branch(Flow::Branch);
    SCbranchScc0             [  4   4   4  33] branch(Flow::ConditionalBranch).reads_scc();
    SCbranchScc1             [  5   5   5  34] branch(Flow::ConditionalBranch).reads_scc();
    SCbranchVccz             [  6   6   6  35] branch(Flow::ConditionalBranch).reads_vcc();
    SCbranchVccnz            [  7   7   7  36] branch(Flow::ConditionalBranch).reads_vcc();
    SCbranchExecz            [  8   8   8  37] branch(Flow::ConditionalBranch).reads_exec();
    SCbranchExecnz           [  9   9   9  38] branch(Flow::ConditionalBranch).reads_exec();
    SGetpcB64                [ 31  28  28  71] sop1(I64, []);
    SSetpcB64                [ 32  29  29  72] sop1(NONE, [I64.sgpr()]).flow(Flow::Jump);
    SSwappcB64               [ 33  30  30  73] sop1(I64, [I64.sgpr()]).flow(Flow::Call);
    SEndpgm                  [  1   1   1  48] sopp(Immediate::None).flow(Flow::End);
    SCodeEnd                 [  _   _   _  31] sopp(Immediate::None).flow(Flow::End);

    // Waits, hints and messages.
    SNop                     [  0   0   0   0] sopp(Unsigned);
    SWaitcnt                 [ 12  12  12   9] sopp(Unsigned);
    SSethalt                 [ 13  13  13   2] sopp(Unsigned);
    SSleep                   [ 14  14  14   3] sopp(Unsigned);
    SSetprio                 [ 15  15  15  53] sopp(Unsigned);
    STrap                    [ 18  18  18  16] sopp(Unsigned);
    SBarrier                 [ 10  10  10  61] sopp(Immediate::None);
    SSendmsg                 [ 16  16  16  54] sopp(Unsigned).reads_m0();
    SSendmsgRtnB32           [  _   _   _  76] sop1(I32, []).immediate(Unsigned).side_effects();
    SSendmsgRtnB64           [  _   _   _  77] sop1(I64, []).immediate(Unsigned).side_effects();
    SWaitcntVscnt            [  _   _   _  24] sopk(NONE, [I32], Unsigned).side_effects();
    SWaitcntDepctr           [  _   _   _   8] sopp(Unsigned);
    SDelayAlu                [  _   _   _   7] sopp(Unsigned);
    SClause                  [  _   _   _   5] sopp(Unsigned);
    SSetInstPrefetchDistance [  _   _   _   4] sopp(Unsigned);
    SRoundMode               [  _   _   _  17] sopp(Unsigned);
    SDenormMode              [  _   _   _  18] sopp(Unsigned);

    // Hardware registers.
    SGetregB32               [ 18  17  17  17] sopk(I32, [], Unsigned).side_effects();
    SSetregB32               [ 19  18  18  18] sopk(NONE, [I32], Unsigned).side_effects();
    SSetregImm32B32          [ 21  20  20  19] sopk(NONE, [I32.literal()], Unsigned).side_effects();
    SSetGprIdxOn             [  _  17  17   _] sopc(NONE, [I32]).immediate(Unsigned).reads_m0().writes_m0().side_effects();
    SSetGprIdxOff            [  _  28  28   _] sopp(Immediate::None);
} } }
pub(super) use scalar_rows;
