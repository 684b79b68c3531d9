//! `halfwave targets`.

use halfwave_machine_code::{Processor, WaveSize};

/// A line for each processor.
pub fn table() -> String {
    let line = |[name, wave, sgprs, vgprs, agprs, features]: [&str; 6]| {
        format!("{name:<17}{wave:>5}{sgprs:>7}{vgprs:>7}{agprs:>7}  {features}")
            .trim_end()
            .to_owned()
            + "\n"
    };
    let rows = Processor::ALL.map(|p| {
        let name = p.alias.map_or(p.name.into(), |alias| format!("{alias}, {}", p.name));
        let [wave, sgprs, vgprs, agprs] =
            [p.default_wave.lanes(), p.sgprs, p.vgprs, p.agprs].map(|count| count.to_string());
        let features = [
            (p.xnack, "xnack"),
            (p.sramecc, "sramecc"),
            (p.workgroup_processors, "cumode"),
            (p.default_wave == WaveSize::Wave32, "wavefrontsize64"),
        ];
        let features: Vec<_> =
            features.into_iter().filter_map(|(has, name)| has.then_some(name)).collect();
        line([&name, &wave, &sgprs, &vgprs, &agprs, &features.join(", ")])
    });
    line(["target", "wave", "SGPRs", "VGPRs", "AGPRs", "features"]) + &rows.concat()
}
