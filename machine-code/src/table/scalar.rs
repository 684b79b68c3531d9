//! Rows of the scalar ALU and the sequencer.

macro_rules! scalar_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    // Arithmetic.
    SAddU32      [Gfx7 0]              sop2(I32, [I32, I32]).commutes().writes_scc();
    SSubU32      [Gfx7 1]              sop2(I32, [I32, I32]).writes_scc();
    SAddI32      [Gfx7 2]              sop2(I32, [I32, I32]).commutes().writes_scc();
    SSubI32      [Gfx7 3]              sop2(I32, [I32, I32]).writes_scc();
    SAddcU32     [Gfx7 4]              sop2(I32, [I32, I32]).commutes().reads_scc().writes_scc();
    SSubbU32     [Gfx7 5]              sop2(I32, [I32, I32]).reads_scc().writes_scc();
    SMinI32      [Gfx7 6, Gfx11 18]    sop2(I32, [I32, I32]).writes_scc();
    SMinU32      [Gfx7 7, Gfx11 19]    sop2(I32, [I32, I32]).writes_scc();
    SMaxI32      [Gfx7 8, Gfx11 20]    sop2(I32, [I32, I32]).writes_scc();
    SMaxU32      [Gfx7 9, Gfx11 21]    sop2(I32, [I32, I32]).writes_scc();
    SMulI32      [Gfx7 38, Gfx900 36, Gfx11 44] sop2(I32, [I32, I32]).commutes();
    SMulHiU32    [Gfx900 44, Gfx11 45] sop2(I32, [I32, I32]).commutes();
    SMulHiI32    [Gfx900 45, Gfx11 46] sop2(I32, [I32, I32]).commutes();
    SAbsdiffI32  [Gfx7 44, Gfx900 42, Gfx11 6] sop2(I32, [I32, I32]).writes_scc();
    SLshl1AddU32 [Gfx900 46, Gfx11 14] sop2(I32, [I32, I32]).writes_scc();
    SLshl2AddU32 [Gfx900 47, Gfx11 15] sop2(I32, [I32, I32]).writes_scc();
    SLshl3AddU32 [Gfx900 48, Gfx11 16] sop2(I32, [I32, I32]).writes_scc();
    SLshl4AddU32 [Gfx900 49, Gfx11 17] sop2(I32, [I32, I32]).writes_scc();
    SAbsI32      [Gfx7 52, Gfx900 48, Gfx11 21] sop1(I32, [I32]).writes_scc();
    SAddkI32     [Gfx7 15, Gfx900 14, Gfx11 15] sopk(I32, [], Signed).accumulates().writes_scc();
    SMulkI32     [Gfx7 16, Gfx900 15, Gfx11 16] sopk(I32, [], Signed).accumulates();

    // Moves and selects.
    SMovB32       [Gfx7 3, Gfx900 0]             sop1(I32, [I32]);
    SMovB64       [Gfx7 4, Gfx900 1]             sop1(I64, [I64]);
    SMovkI32      [Gfx7 0]                       sopk(I32, [], Signed);
    SCmovB32      [Gfx7 5, Gfx900 2]             sop1(I32, [I32]).accumulates().reads_scc();
    SCmovB64      [Gfx7 6, Gfx900 3]             sop1(I64, [I64]).accumulates().reads_scc();
    SCmovkI32     [Gfx7 2, Gfx900 1, Gfx11 2]    sopk(I32, [], Signed).accumulates().reads_scc();
    SCselectB32   [Gfx7 10, Gfx11 48]            sop2(I32, [I32, I32]).reads_scc();
    SCselectB64   [Gfx7 11, Gfx11 49]            sop2(I64, [I64, I64]).reads_scc();
    SMovrelsB32   [Gfx7 46, Gfx900 42, Gfx11 64] sop1(I32, [I32.sgpr()]).relative();
    SMovrelsB64   [Gfx7 47, Gfx900 43, Gfx11 65] sop1(I64, [I64.sgpr()]).relative();
    SMovreldB32   [Gfx7 48, Gfx900 44, Gfx11 66] sop1(I32, [I32]).relative();
    SMovreldB64   [Gfx7 49, Gfx900 45, Gfx11 67] sop1(I64, [I64]).relative();
    SPackLlB32B16 [Gfx900 50]                    sop2(I32, [I32, I32]);
    SPackLhB32B16 [Gfx900 51]                    sop2(I32, [I32, I32]);
    SPackHhB32B16 [Gfx900 52]                    sop2(I32, [I32, I32]);
    SPackHlB32B16 [Gfx11 53]                     sop2(I32, [I32, I32]);

    // Logic, shifts and bit fields.
    SAndB32      [Gfx7 14, Gfx900 12, Gfx11 22] sop2(I32, [I32, I32]).commutes().writes_scc();
    SAndB64      [Gfx7 15, Gfx900 13, Gfx11 23] sop2(I64, [I64, I64]).commutes().writes_scc();
    SOrB32       [Gfx7 16, Gfx900 14, Gfx11 24] sop2(I32, [I32, I32]).commutes().writes_scc();
    SOrB64       [Gfx7 17, Gfx900 15, Gfx11 25] sop2(I64, [I64, I64]).commutes().writes_scc();
    SXorB32      [Gfx7 18, Gfx900 16, Gfx11 26] sop2(I32, [I32, I32]).commutes().writes_scc();
    SXorB64      [Gfx7 19, Gfx900 17, Gfx11 27] sop2(I64, [I64, I64]).commutes().writes_scc();
    SAndn2B32    [Gfx7 20, Gfx900 18, Gfx11 34 "s_and_not1_b32"] sop2(I32, [I32, I32]).writes_scc();
    SAndn2B64    [Gfx7 21, Gfx900 19, Gfx11 35 "s_and_not1_b64"] sop2(I64, [I64, I64]).writes_scc();
    SOrn2B32     [Gfx7 22, Gfx900 20, Gfx11 36 "s_or_not1_b32"] sop2(I32, [I32, I32]).writes_scc();
    SOrn2B64     [Gfx7 23, Gfx900 21, Gfx11 37 "s_or_not1_b64"] sop2(I64, [I64, I64]).writes_scc();
    SNandB32     [Gfx7 24, Gfx900 22, Gfx11 28] sop2(I32, [I32, I32]).commutes().writes_scc();
    SNandB64     [Gfx7 25, Gfx900 23, Gfx11 29] sop2(I64, [I64, I64]).commutes().writes_scc();
    SNorB32      [Gfx7 26, Gfx900 24, Gfx11 30] sop2(I32, [I32, I32]).commutes().writes_scc();
    SNorB64      [Gfx7 27, Gfx900 25, Gfx11 31] sop2(I64, [I64, I64]).commutes().writes_scc();
    SXnorB32     [Gfx7 28, Gfx900 26, Gfx11 32] sop2(I32, [I32, I32]).commutes().writes_scc();
    SXnorB64     [Gfx7 29, Gfx900 27, Gfx11 33] sop2(I64, [I64, I64]).commutes().writes_scc();
    SNotB32      [Gfx7 7, Gfx900 4, Gfx11 30]   sop1(I32, [I32]).writes_scc();
    SNotB64      [Gfx7 8, Gfx900 5, Gfx11 31]   sop1(I64, [I64]).writes_scc();
    SLshlB32     [Gfx7 30, Gfx900 28, Gfx11 8]  sop2(I32, [I32, I32]).writes_scc();
    SLshlB64     [Gfx7 31, Gfx900 29, Gfx11 9]  sop2(I64, [I64, I32]).writes_scc();
    SLshrB32     [Gfx7 32, Gfx900 30, Gfx11 10] sop2(I32, [I32, I32]).writes_scc();
    SLshrB64     [Gfx7 33, Gfx900 31, Gfx11 11] sop2(I64, [I64, I32]).writes_scc();
    SAshrI32     [Gfx7 34, Gfx900 32, Gfx11 12] sop2(I32, [I32, I32]).writes_scc();
    SAshrI64     [Gfx7 35, Gfx900 33, Gfx11 13] sop2(I64, [I64, I32]).writes_scc();
    SBfmB32      [Gfx7 36, Gfx900 34, Gfx11 42] sop2(I32, [I32, I32]);
    SBfmB64      [Gfx7 37, Gfx900 35, Gfx11 43] sop2(I64, [I32, I32]);
    SBfeU32      [Gfx7 39, Gfx900 37, Gfx11 38] sop2(I32, [I32, I32]).writes_scc();
    SBfeI32      [Gfx7 40, Gfx900 38, Gfx11 39] sop2(I32, [I32, I32]).writes_scc();
    SBfeU64      [Gfx7 41, Gfx900 39, Gfx11 40] sop2(I64, [I64, I32]).writes_scc();
    SBfeI64      [Gfx7 42, Gfx900 40, Gfx11 41] sop2(I64, [I64, I32]).writes_scc();
    SBrevB32     [Gfx7 11, Gfx900 8, Gfx11 4]   sop1(I32, [I32]);
    SBrevB64     [Gfx7 12, Gfx900 9, Gfx11 5]   sop1(I64, [I64]);
    SBcnt0I32B32 [Gfx7 13, Gfx900 10, Gfx11 22] sop1(I32, [I32]).writes_scc();
    SBcnt0I32B64 [Gfx7 14, Gfx900 11, Gfx11 23] sop1(I32, [I64]).writes_scc();
    SBcnt1I32B32 [Gfx7 15, Gfx900 12, Gfx11 24] sop1(I32, [I32]).writes_scc();
    SBcnt1I32B64 [Gfx7 16, Gfx900 13, Gfx11 25] sop1(I32, [I64]).writes_scc();
    SFf1I32B32   [Gfx7 19, Gfx900 16, Gfx11 8 "s_ctz_i32_b32"] sop1(I32, [I32]);
    SFf1I32B64   [Gfx7 20, Gfx900 17, Gfx11 9 "s_ctz_i32_b64"] sop1(I32, [I64]);
    SFlbitI32B32 [Gfx7 21, Gfx900 18, Gfx11 10 "s_clz_i32_u32"] sop1(I32, [I32]);
    SFlbitI32B64 [Gfx7 22, Gfx900 19, Gfx11 11 "s_clz_i32_u64"] sop1(I32, [I64]);
    SFlbitI32    [Gfx7 23, Gfx900 20, Gfx11 12 "s_cls_i32"] sop1(I32, [I32]);
    SFlbitI32I64 [Gfx7 24, Gfx900 21, Gfx11 13 "s_cls_i32_i64"] sop1(I32, [I64]);
    SSextI32I8   [Gfx7 25, Gfx900 22, Gfx11 14] sop1(I32, [I32]);
    SSextI32I16  [Gfx7 26, Gfx900 23, Gfx11 15] sop1(I32, [I32]);
    SBitset0B32  [Gfx7 27, Gfx900 24, Gfx11 16] sop1(I32, [I32]).accumulates();
    SBitset0B64  [Gfx7 28, Gfx900 25, Gfx11 17] sop1(I64, [I32]).accumulates();
    SBitset1B32  [Gfx7 29, Gfx900 26, Gfx11 18] sop1(I32, [I32]).accumulates();
    SBitset1B64  [Gfx7 30, Gfx900 27, Gfx11 19] sop1(I64, [I32]).accumulates();
    SBitcmp0B32  [Gfx7 12]                      sopc(NONE, [I32, I32]).writes_scc();
    SBitcmp0B64  [Gfx7 14]                      sopc(NONE, [I64, I32]).writes_scc();
    SBitcmp1B32  [Gfx7 13]                      sopc(NONE, [I32, I32]).writes_scc();
    SBitcmp1B64  [Gfx7 15]                      sopc(NONE, [I64, I32]).writes_scc();

    // Quads.
    SWqmB32             [Gfx7 9, Gfx900 6, Gfx11 28]   sop1(I32, [I32]).writes_scc();
    SWqmB64             [Gfx7 10, Gfx900 7, Gfx11 29]  sop1(I64, [I64]).writes_scc();
    SQuadmaskB32        [Gfx7 44, Gfx900 40, Gfx11 26] sop1(I32, [I32]).writes_scc();
    SQuadmaskB64        [Gfx7 45, Gfx900 41, Gfx11 27] sop1(I64, [I64]).writes_scc();
    SBitreplicateB64B32 [Gfx900 55, Gfx11 20]          sop1(I64, [I32]);

    // EXEC.
    SAndSaveexecB32   [Gfx11 32]                                      saveexec(I32);
    SAndSaveexecB64   [Gfx7 36, Gfx900 32, Gfx11 33]                  saveexec(I64);
    SOrSaveexecB32    [Gfx11 34]                                      saveexec(I32);
    SOrSaveexecB64    [Gfx7 37, Gfx900 33, Gfx11 35]                  saveexec(I64);
    SXorSaveexecB32   [Gfx11 36]                                      saveexec(I32);
    SXorSaveexecB64   [Gfx7 38, Gfx900 34, Gfx11 37]                  saveexec(I64);
    SAndn2SaveexecB32 [Gfx11 48 "s_and_not1_saveexec_b32"]            saveexec(I32);
    SAndn2SaveexecB64 [Gfx7 39, Gfx900 35, Gfx11 49 "s_and_not1_saveexec_b64"] saveexec(I64);
    SOrn2SaveexecB32  [Gfx11 50 "s_or_not1_saveexec_b32"]             saveexec(I32);
    SOrn2SaveexecB64  [Gfx7 40, Gfx900 36, Gfx11 51 "s_or_not1_saveexec_b64"] saveexec(I64);
    SAndn1SaveexecB32 [Gfx11 44 "s_and_not0_saveexec_b32"]            saveexec(I32);
    SAndn1SaveexecB64 [Gfx900 51, Gfx11 45 "s_and_not0_saveexec_b64"] saveexec(I64);

    // Control flow.
    SBranch        [Gfx7 2, Gfx11 32]             branch(Flow::Branch);
    SCbranchScc0   [Gfx7 4, Gfx11 33]             branch(Flow::ConditionalBranch).reads_scc();
    SCbranchScc1   [Gfx7 5, Gfx11 34]             branch(Flow::ConditionalBranch).reads_scc();
    SCbranchVccz   [Gfx7 6, Gfx11 35]             branch(Flow::ConditionalBranch).reads_vcc();
    SCbranchVccnz  [Gfx7 7, Gfx11 36]             branch(Flow::ConditionalBranch).reads_vcc();
    SCbranchExecz  [Gfx7 8, Gfx11 37]             branch(Flow::ConditionalBranch).reads_exec();
    SCbranchExecnz [Gfx7 9, Gfx11 38]             branch(Flow::ConditionalBranch).reads_exec();
    SGetpcB64      [Gfx7 31, Gfx900 28, Gfx11 71] sop1(I64, []);
    SSetpcB64      [Gfx7 32, Gfx900 29, Gfx11 72] sop1(NONE, [I64.sgpr()]).flow(Flow::Jump);
    SSwappcB64     [Gfx7 33, Gfx900 30, Gfx11 73] sop1(I64, [I64.sgpr()]).flow(Flow::Call);
    SEndpgm        [Gfx7 1, Gfx11 48]             sopp(Immediate::None).flow(Flow::End);
    SCodeEnd       [Gfx11 31]                     sopp(Immediate::None).flow(Flow::End);

    // Waits, hints and messages.
    SNop                     [Gfx7 0]            sopp(Unsigned);
    SWaitcnt                 [Gfx7 12, Gfx11 9]  sopp(Unsigned).awaits_counters();
    SSethalt                 [Gfx7 13, Gfx11 2]  sopp(Unsigned);
    SSleep                   [Gfx7 14, Gfx11 3]  sopp(Unsigned);
    SSetprio                 [Gfx7 15, Gfx11 53] sopp(Unsigned);
    STrap                    [Gfx7 18, Gfx11 16] sopp(Unsigned);
    SBarrier                 [Gfx7 10, Gfx11 61] sopp(Immediate::None);
    SSendmsg                 [Gfx7 16, Gfx11 54] sopp(Unsigned).reads_m0();
    SSendmsghalt             [Gfx7 17, Gfx11 55] sopp(Unsigned).reads_m0();
    SSendmsgRtnB32           [Gfx11 76]          sop1(I32, []).immediate(Unsigned).side_effects();
    SSendmsgRtnB64           [Gfx11 77]          sop1(I64, []).immediate(Unsigned).side_effects();
    SWakeup                  [Gfx900 3, Gfx11 52] sopp(Immediate::None);
    SIcacheInv               [Gfx7 19, Gfx11 60] sopp(Immediate::None);
    SIncperflevel            [Gfx7 20, Gfx11 56] sopp(Unsigned);
    SDecperflevel            [Gfx7 21, Gfx11 57] sopp(Unsigned);
    SWaitcntVscnt            [Gfx11 24]          sopk(NONE, [I32], Unsigned).side_effects().awaits_counters();
    SWaitcntDepctr           [Gfx11 8]           sopp(Unsigned);
    SDelayAlu                [Gfx11 7]           sopp(Unsigned);
    SClause                  [Gfx11 5]           sopp(Unsigned);
    SSetInstPrefetchDistance [Gfx11 4]           sopp(Unsigned);
    SRoundMode               [Gfx11 17]          sopp(Unsigned);
    SDenormMode              [Gfx11 18]          sopp(Unsigned);

    // Hardware registers.
    SGetregB32      [Gfx7 18, Gfx900 17] sopk(I32, [], Unsigned).side_effects();
    SSetregB32      [Gfx7 19, Gfx900 18] sopk(NONE, [I32], Unsigned).side_effects();
    SSetregImm32B32 [Gfx7 21, Gfx900 20, Gfx11 19] sopk(NONE, [I32.literal()], Unsigned).side_effects();
    SSetGprIdxOn    [Gfx900 17, Gfx11 _] sopc(NONE, [I32]).immediate(Unsigned).reads_m0().writes_m0().side_effects();
    SSetGprIdxOff   [Gfx900 28, Gfx11 _] sopp(Immediate::None);
} } }
pub(super) use scalar_rows;
