//! A program that uses everything a code object can hold.

use halfwave_machine_code::object::*;
use halfwave_machine_code::*;

pub const KERNEL: &str = "a \"kernel\"\n; with\\n é 😀";
pub const CALLEE: &str = "v0";
pub const TABLE: &str = ".Ldata0";
pub const TABLE_BYTES: [u8; 20] = *b"twenty bytes of data";

fn kernel(target: Target, cumode: bool) -> Kernel {
    let mut inputs: Inputs =
        [Input::KernargSegmentPtr, Input::WorkgroupIdX, Input::WorkgroupIdZ, Input::Scratch]
            .into_iter()
            .collect();
    if target.processor.scratch == ScratchStyle::Buffer {
        inputs.insert(Input::PrivateSegmentBuffer);
    }
    let argument =
        |name: &str, offset, size, kind| Argument { name: Some(name.into()), offset, size, kind };
    let preload_dwords = if target.processor.kernarg_preload { 2 } else { 0 };
    Kernel {
        descriptor: Descriptor {
            lds_bytes: 1000,
            scratch_bytes: 48,
            kernarg_bytes: 16 + Hidden::BLOCK_BYTES,
            sgprs: 37,
            special_sgprs: SpecialSgprs { vcc: true, flat_scratch: false },
            vgprs: 45,
            agprs: target.processor.agprs.min(9),
            inputs,
            user_sgprs: inputs.user_sgprs(target) + preload_dwords,
            preload_dwords,
            preload_offset: preload_dwords / 2,
            last_workitem_id: 1,
            float_mode: FloatMode {
                denormals_32: Denormals::Flush,
                rounding_16_64: Rounding::Down,
                ..FloatMode::default()
            },
            dynamic_stack: true,
            cumode: target.processor.workgroup_processors && cumode,
        },
        arguments: vec![
            argument("true", 0, 8, ArgumentKind::GlobalBuffer(BufferSpace::Constant)),
            argument("12", 8, 4, ArgumentKind::ByValue),
            argument("# x: [", 12, 4, ArgumentKind::DynamicShared { alignment: 16 }),
            Argument::hidden(Hidden::GroupSizeY, 16),
        ],
        kernarg_alignment: 16,
        max_workgroup_size: 256,
        required_workgroup_size: Some([64, 4, 1]),
        uniform_workgroups: true,
    }
}

/// A function that takes the address of each referent, plus 4, in turn: four instructions each.
fn function(
    name: &str,
    linkage: Linkage,
    kernel: Option<Kernel>,
    referents: &[Referent],
) -> Function {
    let mut function = Function {
        name: name.into(),
        linkage,
        alignment: 4,
        kernel,
        code: vec![],
        references: vec![],
    };
    for &referent in referents {
        let getpc = function.code.len() as u32;
        let add = |opcode, sgpr| {
            Inst::new(opcode)
                .with_dsts([Operand::Sgpr(sgpr)])
                .with_srcs([Operand::Sgpr(sgpr), Operand::Literal(0)])
        };
        let start = Inst::new(Opcode::SGetpcB64).with_dsts([Operand::Sgpr(4)]);
        function.code.extend([
            start,
            Inst::new(Opcode::SNop),
            add(Opcode::SAddU32, 4),
            add(Opcode::SAddcU32, 5),
        ]);
        for (inst, half) in [(getpc + 2, AddressHalf::Low), (getpc + 3, AddressHalf::High)] {
            function.references.push(Reference { inst, getpc, referent, addend: 4, half });
        }
    }
    function.code.extend([
        Inst::new(Opcode::SCbranchScc1).with_imm(-1),
        Inst::new(Opcode::SCbranchExecz).with_imm(1),
        Inst::new(Opcode::SEndpgm),
    ]);
    function
}

pub fn program(target: Target) -> Program {
    let data = |name: &str, linkage, writable, size, bytes: &[u8], pointers| Data {
        name: name.into(),
        linkage,
        writable,
        alignment: 16,
        size,
        bytes: bytes.into(),
        pointers,
    };
    let pointers = vec![
        Pointer { offset: 16, referent: Referent::Function(0), addend: 0 },
        Pointer { offset: 8, referent: Referent::Data(0), addend: -3 },
    ];
    Program {
        target,
        functions: vec![
            function(
                CALLEE,
                Linkage::Local,
                None,
                &[Referent::Function(2), Referent::Inst(0), Referent::Inst(13)],
            ),
            function(
                KERNEL,
                Linkage::Global,
                Some(kernel(target, true)),
                &[Referent::Function(0), Referent::Data(0), Referent::Data(2)],
            ),
            function("1", Linkage::Global, Some(kernel(target, false)), &[]),
            Function { alignment: 128, ..function("aligned", Linkage::Local, None, &[]) },
        ],
        data: vec![
            data(TABLE, Linkage::Local, false, 32, &TABLE_BYTES, vec![]),
            data("pointers", Linkage::Global, true, 40, &[1, 2, 3], pointers),
            data("zeros", Linkage::Global, true, 5000, &[], vec![]),
        ],
        aliases: vec![
            Alias { name: "s0".into(), referent: Referent::Function(3), part: None },
            Alias { name: "in a table".into(), referent: Referent::Data(0), part: Some(7..12) },
        ],
        printf_formats: vec!["1:1:4:\"%d\"\n".into(), "2".into()],
    }
}

/// The addresses that a function made by [`function`] computes.
pub fn computed_addresses(object: &CodeObject, name: &str) -> Vec<u64> {
    let symbol = object.symbol(name).unwrap();
    let code = decode_all(object.bytes(symbol), object.target).unwrap();
    let address = |[_, (pc, _), (_, low), (_, high)]: &[(u32, Inst); 4]| {
        let distance = u64::from(low.literal().unwrap()) | u64::from(high.literal().unwrap()) << 32;
        (symbol.address + u64::from(*pc)).wrapping_add(distance)
    };
    code.as_chunks().0.iter().map(address).collect()
}

/// Checks that a linked [`program`] has its references, data and pointers right.
pub fn assert_linked(object: &CodeObject) {
    const BASE: u64 = 0x7f12_0000_0000;
    let address = |name| object.symbol(name).unwrap().address;
    let image = object.image(BASE);
    let at = |address: u64, size| &image[address as usize..][..size];
    assert_eq!(
        computed_addresses(object, CALLEE),
        [address("1") + 4, address(CALLEE) + 4, address(CALLEE) + 80]
    );
    let [callee, table, zeros] = computed_addresses(object, KERNEL).try_into().unwrap();
    assert_eq!([callee, zeros], [address(CALLEE) + 4, address("zeros") + 4]);
    assert_eq!(at(table - 4, 20), TABLE_BYTES);
    let words = [0x03_02_01, BASE + table - 4 - 3, BASE + address(CALLEE), 0, 0];
    assert_eq!(at(address("pointers"), 40), words.map(u64::to_le_bytes).as_flattened());
    assert_eq!(at(address("zeros"), 5000), [0; 5000]);
    assert_eq!([address("s0"), address("aligned") % 128], [address("aligned"), 0]);
    let part = object.symbol("in a table").unwrap();
    assert_eq!((part.linkage, object.bytes(part)), (Linkage::Global, &b"bytes"[..]));
}
