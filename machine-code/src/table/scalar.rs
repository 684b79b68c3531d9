//! Rows of the scalar ALU and the sequencer.

macro_rules! scalar_rows { ($next:ident $($later:ident)* ; $($earlier:tt)*) => { $next! { $($later)* ; $($earlier)*
    // Arithmetic.
    SAddU32      [Gfx7 0, Gfx12 0 "s_add_co_u32"]       sop2(I32, [I32, I32]).commutes().writes_scc();
    SSubU32      [Gfx7 1, Gfx12 1 "s_sub_co_u32"]       sop2(I32, [I32, I32]).writes_scc();
    SAddI32      [Gfx7 2, Gfx12 2 "s_add_co_i32"]       sop2(I32, [I32, I32]).commutes().writes_scc();
    SSubI32      [Gfx7 3, Gfx12 3 "s_sub_co_i32"]       sop2(I32, [I32, I32]).writes_scc();
    SAddcU32     [Gfx7 4, Gfx12 4 "s_add_co_ci_u32"]    sop2(I32, [I32, I32]).commutes().reads_scc().writes_scc();
    SSubbU32     [Gfx7 5, Gfx12 5 "s_sub_co_ci_u32"]    sop2(I32, [I32, I32]).reads_scc().writes_scc();
    SMinI32      [Gfx7 6, Gfx11 18]                     sop2(I32, [I32, I32]).writes_scc();
    SMinU32      [Gfx7 7, Gfx11 19]                     sop2(I32, [I32, I32]).writes_scc();
    SMaxI32      [Gfx7 8, Gfx11 20]                     sop2(I32, [I32, I32]).writes_scc();
    SMaxU32      [Gfx7 9, Gfx11 21]                     sop2(I32, [I32, I32]).writes_scc();
    SMulI32      [Gfx7 38, Gfx9 36, Gfx10 38, Gfx11 44] sop2(I32, [I32, I32]).commutes();
    SMulHiU32    [Gfx9 44, Gfx10 53, Gfx11 45]          sop2(I32, [I32, I32]).commutes();
    SMulHiI32    [Gfx9 45, Gfx10 54, Gfx11 46]          sop2(I32, [I32, I32]).commutes();
    SAbsdiffI32  [Gfx7 44, Gfx9 42, Gfx10 44, Gfx11 6]  sop2(I32, [I32, I32]).writes_scc();
    SLshl1AddU32 [Gfx9 46, Gfx11 14]                    sop2(I32, [I32, I32]).writes_scc();
    SLshl2AddU32 [Gfx9 47, Gfx11 15]                    sop2(I32, [I32, I32]).writes_scc();
    SLshl3AddU32 [Gfx9 48, Gfx11 16]                    sop2(I32, [I32, I32]).writes_scc();
    SLshl4AddU32 [Gfx9 49, Gfx11 17]                    sop2(I32, [I32, I32]).writes_scc();
    SAbsI32      [Gfx7 52, Gfx9 48, Gfx10 52, Gfx11 21] sop1(I32, [I32]).writes_scc();
    SAddkI32     [Gfx7 15, Gfx9 14, Gfx10 15, Gfx12 15 "s_addk_co_i32"] sopk(I32, [], Signed).accumulates().writes_scc();
    SMulkI32     [Gfx7 16, Gfx9 15, Gfx10 16]           sopk(I32, [], Signed).accumulates();
    SAddNcU64    [Gfx12 83]                             sop2(I64, [I64, I64]).commutes();
    SSubNcU64    [Gfx12 84]                             sop2(I64, [I64, I64]);
    SMulU64      [Gfx12 85]                             sop2(I64, [I64, I64]).commutes();

    // Floats. A 16-bit result is zero-extended.
    SAddF32         [Gfx115 64]                           sop2(F32, [F32, F32]).commutes();
    SSubF32         [Gfx115 65]                           sop2(F32, [F32, F32]);
    SMulF32         [Gfx115 68]                           sop2(F32, [F32, F32]).commutes();
    SMinF32         [Gfx115 66, Gfx12 66 "s_min_num_f32"] sop2(F32, [F32, F32]).commutes();
    SMaxF32         [Gfx115 67, Gfx12 67 "s_max_num_f32"] sop2(F32, [F32, F32]).commutes();
    SMinimumF32     [Gfx12 79]                            sop2(F32, [F32, F32]).commutes();
    SMaximumF32     [Gfx12 80]                            sop2(F32, [F32, F32]).commutes();
    SFmacF32        [Gfx115 71]                           sop2(F32, [F32, F32]).accumulates().commutes();
    SFmaakF32       [Gfx115 69]                           sop2(F32, [F32, F32, F32.literal()]).commutes();
    SFmamkF32       [Gfx115 70]                           sop2(F32, [F32, F32.literal(), F32]);
    SCeilF32        [Gfx115 96]                           sop1(F32, [F32]);
    SFloorF32       [Gfx115 97]                           sop1(F32, [F32]);
    STruncF32       [Gfx115 98]                           sop1(F32, [F32]);
    SRndneF32       [Gfx115 99]                           sop1(F32, [F32]);
    SAddF16         [Gfx115 73]                           sop2(F16, [F16, F16]).commutes();
    SSubF16         [Gfx115 74]                           sop2(F16, [F16, F16]);
    SMulF16         [Gfx115 77]                           sop2(F16, [F16, F16]).commutes();
    SMinF16         [Gfx115 75, Gfx12 75 "s_min_num_f16"] sop2(F16, [F16, F16]).commutes();
    SMaxF16         [Gfx115 76, Gfx12 76 "s_max_num_f16"] sop2(F16, [F16, F16]).commutes();
    SMinimumF16     [Gfx12 81]                            sop2(F16, [F16, F16]).commutes();
    SMaximumF16     [Gfx12 82]                            sop2(F16, [F16, F16]).commutes();
    SFmacF16        [Gfx115 78]                           sop2(F16, [F16, F16]).accumulates().commutes();
    SCeilF16        [Gfx115 107]                          sop1(F16, [F16]);
    SFloorF16       [Gfx115 108]                          sop1(F16, [F16]);
    STruncF16       [Gfx115 109]                          sop1(F16, [F16]);
    SRndneF16       [Gfx115 110]                          sop1(F16, [F16]);
    SCvtF32I32      [Gfx115 100]                          sop1(F32, [I32]);
    SCvtF32U32      [Gfx115 101]                          sop1(F32, [I32]);
    SCvtI32F32      [Gfx115 102]                          sop1(I32, [F32]);
    SCvtU32F32      [Gfx115 103]                          sop1(I32, [F32]);
    SCvtF16F32      [Gfx115 104]                          sop1(F16, [F32]);
    SCvtF32F16      [Gfx115 105]                          sop1(F32, [F16]);
    SCvtHiF32F16    [Gfx115 106]                          sop1(F32, [I32]);
    SCvtPkRtzF16F32 [Gfx115 72]                           sop2(F16X2, [F32, F32]);

    // Moves and selects.
    SMovB32       [Gfx7 3, Gfx9 0, Gfx10 3, Gfx11 0]     sop1(I32, [I32]);
    SMovB64       [Gfx7 4, Gfx9 1, Gfx10 4, Gfx11 1]     sop1(I64, [I64]);
    SMovkI32      [Gfx7 0]                               sopk(I32, [], Signed);
    SCmovB32      [Gfx7 5, Gfx9 2, Gfx10 5, Gfx11 2]     sop1(I32, [I32]).accumulates().reads_scc();
    SCmovB64      [Gfx7 6, Gfx9 3, Gfx10 6, Gfx11 3]     sop1(I64, [I64]).accumulates().reads_scc();
    SCmovkI32     [Gfx7 2, Gfx9 1, Gfx10 2]              sopk(I32, [], Signed).accumulates().reads_scc();
    SCselectB32   [Gfx7 10, Gfx11 48]                    sop2(I32, [I32, I32]).reads_scc();
    SCselectB64   [Gfx7 11, Gfx11 49]                    sop2(I64, [I64, I64]).reads_scc();
    SMovrelsB32   [Gfx7 46, Gfx9 42, Gfx10 46, Gfx11 64] sop1(I32, [I32.sgpr()]).relative();
    SMovrelsB64   [Gfx7 47, Gfx9 43, Gfx10 47, Gfx11 65] sop1(I64, [I64.sgpr()]).relative();
    SMovreldB32   [Gfx7 48, Gfx9 44, Gfx10 48, Gfx11 66] sop1(I32, [I32]).relative();
    SMovreldB64   [Gfx7 49, Gfx9 45, Gfx10 49, Gfx11 67] sop1(I64, [I64]).relative();
    SPackLlB32B16 [Gfx9 50]                              sop2(I32, [I32, I32]);
    SPackLhB32B16 [Gfx9 51]                              sop2(I32, [I32, I32]);
    SPackHhB32B16 [Gfx9 52]                              sop2(I32, [I32, I32]);
    SPackHlB32B16 [Gfx11 53]                             sop2(I32, [I32, I32]);

    // Logic, shifts and bit fields.
    SAndB32      [Gfx7 14, Gfx9 12, Gfx10 14, Gfx11 22]                 sop2(I32, [I32, I32]).commutes().writes_scc();
    SAndB64      [Gfx7 15, Gfx9 13, Gfx10 15, Gfx11 23]                 sop2(I64, [I64, I64]).commutes().writes_scc();
    SOrB32       [Gfx7 16, Gfx9 14, Gfx10 16, Gfx11 24]                 sop2(I32, [I32, I32]).commutes().writes_scc();
    SOrB64       [Gfx7 17, Gfx9 15, Gfx10 17, Gfx11 25]                 sop2(I64, [I64, I64]).commutes().writes_scc();
    SXorB32      [Gfx7 18, Gfx9 16, Gfx10 18, Gfx11 26]                 sop2(I32, [I32, I32]).commutes().writes_scc();
    SXorB64      [Gfx7 19, Gfx9 17, Gfx10 19, Gfx11 27]                 sop2(I64, [I64, I64]).commutes().writes_scc();
    SAndn2B32    [Gfx7 20, Gfx9 18, Gfx10 20, Gfx11 34 "s_and_not1_b32"] sop2(I32, [I32, I32]).writes_scc();
    SAndn2B64    [Gfx7 21, Gfx9 19, Gfx10 21, Gfx11 35 "s_and_not1_b64"] sop2(I64, [I64, I64]).writes_scc();
    SOrn2B32     [Gfx7 22, Gfx9 20, Gfx10 22, Gfx11 36 "s_or_not1_b32"] sop2(I32, [I32, I32]).writes_scc();
    SOrn2B64     [Gfx7 23, Gfx9 21, Gfx10 23, Gfx11 37 "s_or_not1_b64"] sop2(I64, [I64, I64]).writes_scc();
    SNandB32     [Gfx7 24, Gfx9 22, Gfx10 24, Gfx11 28]                 sop2(I32, [I32, I32]).commutes().writes_scc();
    SNandB64     [Gfx7 25, Gfx9 23, Gfx10 25, Gfx11 29]                 sop2(I64, [I64, I64]).commutes().writes_scc();
    SNorB32      [Gfx7 26, Gfx9 24, Gfx10 26, Gfx11 30]                 sop2(I32, [I32, I32]).commutes().writes_scc();
    SNorB64      [Gfx7 27, Gfx9 25, Gfx10 27, Gfx11 31]                 sop2(I64, [I64, I64]).commutes().writes_scc();
    SXnorB32     [Gfx7 28, Gfx9 26, Gfx10 28, Gfx11 32]                 sop2(I32, [I32, I32]).commutes().writes_scc();
    SXnorB64     [Gfx7 29, Gfx9 27, Gfx10 29, Gfx11 33]                 sop2(I64, [I64, I64]).commutes().writes_scc();
    SNotB32      [Gfx7 7, Gfx9 4, Gfx10 7, Gfx11 30]                    sop1(I32, [I32]).writes_scc();
    SNotB64      [Gfx7 8, Gfx9 5, Gfx10 8, Gfx11 31]                    sop1(I64, [I64]).writes_scc();
    SLshlB32     [Gfx7 30, Gfx9 28, Gfx10 30, Gfx11 8]                  sop2(I32, [I32, I32]).writes_scc();
    SLshlB64     [Gfx7 31, Gfx9 29, Gfx10 31, Gfx11 9]                  sop2(I64, [I64, I32]).writes_scc();
    SLshrB32     [Gfx7 32, Gfx9 30, Gfx10 32, Gfx11 10]                 sop2(I32, [I32, I32]).writes_scc();
    SLshrB64     [Gfx7 33, Gfx9 31, Gfx10 33, Gfx11 11]                 sop2(I64, [I64, I32]).writes_scc();
    SAshrI32     [Gfx7 34, Gfx9 32, Gfx10 34, Gfx11 12]                 sop2(I32, [I32, I32]).writes_scc();
    SAshrI64     [Gfx7 35, Gfx9 33, Gfx10 35, Gfx11 13]                 sop2(I64, [I64, I32]).writes_scc();
    SBfmB32      [Gfx7 36, Gfx9 34, Gfx10 36, Gfx11 42]                 sop2(I32, [I32, I32]);
    SBfmB64      [Gfx7 37, Gfx9 35, Gfx10 37, Gfx11 43]                 sop2(I64, [I32, I32]);
    SBfeU32      [Gfx7 39, Gfx9 37, Gfx10 39, Gfx11 38]                 sop2(I32, [I32, I32]).writes_scc();
    SBfeI32      [Gfx7 40, Gfx9 38, Gfx10 40, Gfx11 39]                 sop2(I32, [I32, I32]).writes_scc();
    SBfeU64      [Gfx7 41, Gfx9 39, Gfx10 41, Gfx11 40]                 sop2(I64, [I64, I32]).writes_scc();
    SBfeI64      [Gfx7 42, Gfx9 40, Gfx10 42, Gfx11 41]                 sop2(I64, [I64, I32]).writes_scc();
    SBrevB32     [Gfx7 11, Gfx9 8, Gfx10 11, Gfx11 4]                   sop1(I32, [I32]);
    SBrevB64     [Gfx7 12, Gfx9 9, Gfx10 12, Gfx11 5]                   sop1(I64, [I64]);
    SBcnt0I32B32 [Gfx7 13, Gfx9 10, Gfx10 13, Gfx11 22]                 sop1(I32, [I32]).writes_scc();
    SBcnt0I32B64 [Gfx7 14, Gfx9 11, Gfx10 14, Gfx11 23]                 sop1(I32, [I64]).writes_scc();
    SBcnt1I32B32 [Gfx7 15, Gfx9 12, Gfx10 15, Gfx11 24]                 sop1(I32, [I32]).writes_scc();
    SBcnt1I32B64 [Gfx7 16, Gfx9 13, Gfx10 16, Gfx11 25]                 sop1(I32, [I64]).writes_scc();
    SFf1I32B32   [Gfx7 19, Gfx9 16, Gfx10 19, Gfx11 8 "s_ctz_i32_b32"]  sop1(I32, [I32]);
    SFf1I32B64   [Gfx7 20, Gfx9 17, Gfx10 20, Gfx11 9 "s_ctz_i32_b64"]  sop1(I32, [I64]);
    SFlbitI32B32 [Gfx7 21, Gfx9 18, Gfx10 21, Gfx11 10 "s_clz_i32_u32"] sop1(I32, [I32]);
    SFlbitI32B64 [Gfx7 22, Gfx9 19, Gfx10 22, Gfx11 11 "s_clz_i32_u64"] sop1(I32, [I64]);
    SFlbitI32    [Gfx7 23, Gfx9 20, Gfx10 23, Gfx11 12 "s_cls_i32"]     sop1(I32, [I32]);
    SFlbitI32I64 [Gfx7 24, Gfx9 21, Gfx10 24, Gfx11 13 "s_cls_i32_i64"] sop1(I32, [I64]);
    SSextI32I8   [Gfx7 25, Gfx9 22, Gfx10 25, Gfx11 14]                 sop1(I32, [I32]);
    SSextI32I16  [Gfx7 26, Gfx9 23, Gfx10 26, Gfx11 15]                 sop1(I32, [I32]);
    SBitset0B32  [Gfx7 27, Gfx9 24, Gfx10 27, Gfx11 16]                 sop1(I32, [I32]).accumulates();
    SBitset0B64  [Gfx7 28, Gfx9 25, Gfx10 28, Gfx11 17]                 sop1(I64, [I32]).accumulates();
    SBitset1B32  [Gfx7 29, Gfx9 26, Gfx10 29, Gfx11 18]                 sop1(I32, [I32]).accumulates();
    SBitset1B64  [Gfx7 30, Gfx9 27, Gfx10 30, Gfx11 19]                 sop1(I64, [I32]).accumulates();
    SBitcmp0B32  [Gfx7 12]                                              sopc(NONE, [I32, I32]).writes_scc();
    SBitcmp0B64  [Gfx7 14]                                              sopc(NONE, [I64, I32]).writes_scc();
    SBitcmp1B32  [Gfx7 13]                                              sopc(NONE, [I32, I32]).writes_scc();
    SBitcmp1B64  [Gfx7 15]                                              sopc(NONE, [I64, I32]).writes_scc();

    // Quads.
    SWqmB32             [Gfx7 9, Gfx9 6, Gfx10 9, Gfx11 28]    sop1(I32, [I32]).writes_scc();
    SWqmB64             [Gfx7 10, Gfx9 7, Gfx10 10, Gfx11 29]  sop1(I64, [I64]).writes_scc();
    SQuadmaskB32        [Gfx7 44, Gfx9 40, Gfx10 44, Gfx11 26] sop1(I32, [I32]).writes_scc();
    SQuadmaskB64        [Gfx7 45, Gfx9 41, Gfx10 45, Gfx11 27] sop1(I64, [I64]).writes_scc();
    SBitreplicateB64B32 [Gfx9 55, Gfx10 59, Gfx11 20]          sop1(I64, [I32]);

    // EXEC.
    SAndSaveexecB32   [Gfx10 60, Gfx11 32]                                            saveexec(I32);
    SAndSaveexecB64   [Gfx7 36, Gfx9 32, Gfx10 36, Gfx11 33]                          saveexec(I64);
    SOrSaveexecB32    [Gfx10 61, Gfx11 34]                                            saveexec(I32);
    SOrSaveexecB64    [Gfx7 37, Gfx9 33, Gfx10 37, Gfx11 35]                          saveexec(I64);
    SXorSaveexecB32   [Gfx10 62, Gfx11 36]                                            saveexec(I32);
    SXorSaveexecB64   [Gfx7 38, Gfx9 34, Gfx10 38, Gfx11 37]                          saveexec(I64);
    SAndn2SaveexecB32 [Gfx10 63, Gfx11 48 "s_and_not1_saveexec_b32"]                  saveexec(I32);
    SAndn2SaveexecB64 [Gfx7 39, Gfx9 35, Gfx10 39, Gfx11 49 "s_and_not1_saveexec_b64"] saveexec(I64);
    SOrn2SaveexecB32  [Gfx10 64, Gfx11 50 "s_or_not1_saveexec_b32"]                   saveexec(I32);
    SOrn2SaveexecB64  [Gfx7 40, Gfx9 36, Gfx10 40, Gfx11 51 "s_or_not1_saveexec_b64"] saveexec(I64);
    SAndn1SaveexecB32 [Gfx10 68, Gfx11 44 "s_and_not0_saveexec_b32"]                  saveexec(I32);
    SAndn1SaveexecB64 [Gfx9 51, Gfx10 55, Gfx11 45 "s_and_not0_saveexec_b64"]         saveexec(I64);

    // Control flow.
    SBranch        [Gfx7 2, Gfx11 32]                     branch(Flow::Branch);
    SCbranchScc0   [Gfx7 4, Gfx11 33]                     branch(Flow::ConditionalBranch).reads_scc();
    SCbranchScc1   [Gfx7 5, Gfx11 34]                     branch(Flow::ConditionalBranch).reads_scc();
    SCbranchVccz   [Gfx7 6, Gfx11 35]                     branch(Flow::ConditionalBranch).reads_vcc();
    SCbranchVccnz  [Gfx7 7, Gfx11 36]                     branch(Flow::ConditionalBranch).reads_vcc();
    SCbranchExecz  [Gfx7 8, Gfx11 37]                     branch(Flow::ConditionalBranch).reads_exec();
    SCbranchExecnz [Gfx7 9, Gfx11 38]                     branch(Flow::ConditionalBranch).reads_exec();
    SGetpcB64      [Gfx7 31, Gfx9 28, Gfx10 31, Gfx11 71] sop1(I64, []);
    SSetpcB64      [Gfx7 32, Gfx9 29, Gfx10 32, Gfx11 72] sop1(NONE, [I64.sgpr()]).flow(Flow::Jump);
    SSwappcB64     [Gfx7 33, Gfx9 30, Gfx10 33, Gfx11 73] sop1(I64, [I64.sgpr()]).flow(Flow::Call);
    SEndpgm        [Gfx7 1, Gfx11 48]                     sopp(Immediate::None).flow(Flow::End);
    SCodeEnd       [Gfx10 31]                             sopp(Immediate::None).flow(Flow::End);

    // Waits, hints and messages.
    SNop                     [Gfx7 0]                     sopp(Unsigned);
    SWaitcnt                 [Gfx7 12, Gfx11 9, Gfx12 _]  sopp(Unsigned).awaits_counters();
    SSethalt                 [Gfx7 13, Gfx11 2]           sopp(Unsigned);
    SSleep                   [Gfx7 14, Gfx11 3]           sopp(Unsigned);
    SSetprio                 [Gfx7 15, Gfx11 53]          sopp(Unsigned);
    STrap                    [Gfx7 18, Gfx11 16]          sopp(Unsigned);
    SBarrier                 [Gfx7 10, Gfx11 61, Gfx12 _] sopp(Immediate::None);
    SBarrierSignal           [Gfx12 78]                   sop1(NONE, [LANE]).side_effects();
    SBarrierWait             [Gfx12 20]                   sopp(Signed);
    SSendmsg                 [Gfx7 16, Gfx11 54]          sopp(Unsigned).reads_m0();
    SSendmsghalt             [Gfx7 17, Gfx11 55]          sopp(Unsigned).reads_m0();
    SSendmsgRtnB32           [Gfx11 76]                   sop1(I32, []).immediate(Unsigned).side_effects();
    SSendmsgRtnB64           [Gfx11 77]                   sop1(I64, []).immediate(Unsigned).side_effects();
    SWakeup                  [Gfx9 3, Gfx11 52]           sopp(Immediate::None);
    SIcacheInv               [Gfx7 19, Gfx11 60]          sopp(Immediate::None);
    SIncperflevel            [Gfx7 20, Gfx11 56]          sopp(Unsigned);
    SDecperflevel            [Gfx7 21, Gfx11 57]          sopp(Unsigned);
    SWaitcntVscnt            [Gfx10 23, Gfx11 24, Gfx12 _] sopk(NONE, [I32], Unsigned).side_effects().awaits_counters();
    SWaitLoadcnt             [Gfx12 64]                   sopp(Unsigned).awaits_counters();
    SWaitStorecnt            [Gfx12 65]                   sopp(Unsigned).awaits_counters();
    SWaitSamplecnt           [Gfx12 66]                   sopp(Unsigned).awaits_counters();
    SWaitBvhcnt              [Gfx12 67]                   sopp(Unsigned).awaits_counters();
    SWaitExpcnt              [Gfx12 68]                   sopp(Unsigned).awaits_counters();
    SWaitDscnt               [Gfx12 70]                   sopp(Unsigned).awaits_counters();
    SWaitKmcnt               [Gfx12 71]                   sopp(Unsigned).awaits_counters();
    SWaitLoadcntDscnt        [Gfx12 72]                   sopp(Unsigned).awaits_counters();
    SWaitStorecntDscnt       [Gfx12 73]                   sopp(Unsigned).awaits_counters();
    SWaitcntDepctr           [Gfx10 35, Gfx11 8, Gfx12 8 "s_wait_alu"] sopp(Unsigned);
    SDelayAlu                [Gfx11 7]                    sopp(Unsigned);
    SClause                  [Gfx10 33, Gfx11 5]          sopp(Unsigned);
    SSetInstPrefetchDistance [Gfx10 32 "s_inst_prefetch", Gfx11 4, Gfx12 _] sopp(Unsigned);
    SRoundMode               [Gfx10 36, Gfx11 17]         sopp(Unsigned);
    SDenormMode              [Gfx10 37, Gfx11 18]         sopp(Unsigned);

    // Hardware registers.
    SGetregB32      [Gfx7 18, Gfx9 17, Gfx10 18, Gfx11 17] sopk(I32, [], Unsigned).side_effects();
    SSetregB32      [Gfx7 19, Gfx9 18, Gfx10 19, Gfx11 18] sopk(NONE, [I32], Unsigned).side_effects();
    SSetregImm32B32 [Gfx7 21, Gfx9 20, Gfx10 21, Gfx11 19] sopk(NONE, [I32.literal()], Unsigned).side_effects();
    SSetGprIdxOn    [Gfx9 17, Gfx10 _]                     sopc(NONE, [I32]).immediate(Unsigned).reads_m0().writes_m0().side_effects();
    SSetGprIdxOff   [Gfx9 28, Gfx10 _]                     sopp(Immediate::None);
} } }
pub(super) use scalar_rows;
