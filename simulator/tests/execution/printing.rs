//! Hostcalls and the `printf` buffer.

use halfwave_machine_code::object::Hidden;
use halfwave_simulator::Printed;

use crate::assembly::{dispatch, kernel};
use crate::support::*;

/// Has lane 0 send one whole message of up to seven words, in packet 1, and ring the doorbell.
fn hostcall(service: u32, words: &[u64]) -> String {
    let descriptor = 3 | (words.len() as u64) << 5;
    let store = |base: &str, offset: usize, value: u64| {
        let (low, high) = (value as u32, value >> 32);
        format!(
            "v_mov_b32 v2, {low}\nv_mov_b32 v3, {high}\nglobal_store_dwordx2 v0, v[2:3], {base} offset:{offset}\n"
        )
    };
    let payload = [descriptor].into_iter().chain(words.iter().copied()).enumerate();
    let mut text = "s_load_dwordx2 s[2:3], s[0:1]
        s_load_dwordx4 s[4:7], s[2:3]
        s_load_dwordx2 s[8:9], s[2:3], 16
        s_load_dword s10, s[8:9], 24
        s_add_u32 s6, s6, 4096
        s_addc_u32 s7, s7, 0\n"
        .to_owned();
    text.extend(payload.map(|(index, word)| store("s[6:7]", 8 * index, word)));
    text += &store("s[4:5]", 24 + 8, 1);
    text += &store("s[4:5]", 24 + 16, 1 << 32 | u64::from(service));
    text += &store("s[2:3]", 32, 1);
    text + "s_mov_b32 m0, s10\ns_sendmsg sendmsg(MSG_INTERRUPT)\n"
}

fn run(hidden: Hidden, formats: &[&str], text: &str) -> (Result<(), Error>, Printed) {
    let program = kernel(Target::GFX900, hidden, formats, text);
    let mut device = Device::new(&program, Options::default());
    (dispatch(&mut device, 1, 1), device.take_printed())
}

#[test]
fn a_hostcall_prints_and_its_text_outlives_a_trap() {
    let format = u64::from_le_bytes(*b"x = %d\n\0");
    let (outcome, printed) = run(Hidden::HostcallBuffer, &[], &hostcall(2, &[0, format, 7]));
    assert_eq!((outcome, &*printed.stdout, &*printed.stderr), (Ok(()), "x = 7\n", ""));
    let (outcome, printed) =
        run(Hidden::HostcallBuffer, &[], &(hostcall(2, &[1, format, 8]) + "s_trap 2"));
    assert_eq!(
        (outcome.unwrap_err().is_trap(), &*printed.stdout, &*printed.stderr),
        (true, "", "x = 8\n")
    );
}

#[test]
fn only_the_doorbells_event_wakes_the_host_and_only_printing_is_served() {
    let deaf = hostcall(2, &[0, u64::from(b'x')]).replace("m0, s10", "m0, 0");
    assert_eq!(run(Hidden::HostcallBuffer, &[], &deaf), (Ok(()), Printed::default()));
    assert!(matches!(
        fault(run(Hidden::HostcallBuffer, &[], &hostcall(3, &[])).0),
        Fault::Unsupported(_)
    ));
}

fn records(dwords: &[u32]) -> String {
    let used = 4 * dwords.len() as u32;
    let stores = [(0, &used)].into_iter().chain((2..).zip(dwords)).map(|(index, value)| {
        format!("v_mov_b32 v1, {value}\nglobal_store_dword v0, v1, s[2:3] offset:4*{index}\n")
    });
    ["s_load_dwordx2 s[2:3], s[0:1]\n".into()].into_iter().chain(stores).collect()
}

#[test]
fn the_buffer_is_decoded_by_the_formats_of_the_metadata() {
    let formats = ["1:2:4:8:%s\\72 %.1v2hlf\\n", "2:0:done"];
    let opencl = [1, u32::from_le_bytes(*b"ab\0\0"), 1f32.to_bits(), 2f32.to_bits(), 2];
    assert_eq!(
        run(Hidden::PrintfBuffer, &formats, &records(&opencl)).1.stdout,
        "ab: 1.0,2.0\ndone"
    );
    let hip = [20 << 2 | 2, 0xbeef, 0, 5, 0];
    assert_eq!(run(Hidden::PrintfBuffer, &["0:0:beef,n=%d"], &records(&hip)).1.stdout, "n=5");
    let (outcome, printed) = run(Hidden::PrintfBuffer, &formats, &records(&[2, 3]));
    assert!(matches!(outcome, Err(Error::Host(Fault::Request(_)))) && printed.stdout == "done");
}
