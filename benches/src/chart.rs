//! Draws the ratios of a run as bars on a logarithmic scale.

use crate::counts::Metric;
use crate::results::Run;
use crate::summary::{Summary, mean_speedup};

const WIDTH: f64 = 720.0;
/// Where a ratio of 1 lies, and how far one doubling reaches.
const UNIT_X: f64 = 250.0;
const DOUBLING: f64 = 60.0;
const DOUBLINGS: std::ops::RangeInclusive<i32> = -1..=7;
const TOP: f64 = 64.0;
const BAR: f64 = 14.0;
const GAP: f64 = 12.0;
/// Okabe and Ito's palette, which stays apart for colour-blind readers.
const COLOURS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];

fn ratios(run: &Run, target: &str) -> [(&'static str, Option<f64>); 6] {
    let summary = |metric| Summary::new(run.functions(target), metric);
    [
        ("compile time, geomean", mean_speedup(run, target)),
        ("work, geomean", summary(Metric::Work).mean_ratio),
        ("modelled cycles, geomean", summary(Metric::Cycles).mean_ratio),
        ("16-bit copies, total", summary(Metric::Copies16).ratio()),
        ("copies, total", summary(Metric::Copies).ratio()),
        ("VGPRs, total", summary(Metric::Vgprs).ratio()),
    ]
}

fn x_of(ratio: f64) -> f64 {
    UNIT_X + DOUBLING * ratio.log2().clamp((*DOUBLINGS.start()).into(), (*DOUBLINGS.end()).into())
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\">{content}</text>\n")
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!(
        "<rect x=\"{x:.1}\" y=\"{y:.0}\" width=\"{width:.1}\" height=\"{height:.0}\" fill=\"{colour}\"/>\n"
    )
}

/// The only text in it that is not fixed is the names of targets, which need no escaping.
pub fn draw(run: &Run) -> String {
    let targets: Vec<_> = run.targets().zip(COLOURS.iter().cycle()).collect();
    let all: Vec<_> = targets.iter().map(|(target, _)| ratios(run, target)).collect();
    let mut marks = text(
        WIDTH / 2.0,
        20.0,
        "middle",
        &format!("{} over halfwave: right of 1x is better for halfwave", run.peer),
    );
    for (number, (target, colour)) in targets.iter().enumerate() {
        let x = UNIT_X - DOUBLING + 110.0 * number as f64;
        marks += &(rectangle(x, 32.0, 10.0, 10.0, colour) + &text(x + 15.0, 41.0, "start", target));
    }
    let mut y = TOP;
    for (row, (title, _)) in all.first().into_iter().flatten().enumerate() {
        let top = y;
        for (ratios, (_, colour)) in all.iter().zip(&targets) {
            let Some(ratio) = ratios[row].1 else { continue };
            let end = x_of(ratio);
            marks += &rectangle(end.min(UNIT_X), y, (end - UNIT_X).abs(), BAR - 2.0, colour);
            marks += &text(end.max(UNIT_X) + 5.0, y + 10.0, "start", &format!("{ratio:.2}x"));
            y += BAR;
        }
        if y > top {
            marks += &text(UNIT_X - DOUBLING - 12.0, (top + y) / 2.0 + 3.0, "end", title);
            y += GAP;
        }
    }
    let height = y + 24.0;
    let mut grid = rectangle(0.0, 0.0, WIDTH, height, "white");
    for ratio in DOUBLINGS.map(|doublings| 2f64.powi(doublings)) {
        let colour = if ratio == 1.0 { "#444" } else { "#ddd" };
        grid += &rectangle(x_of(ratio) - 0.5, TOP - 6.0, 1.0, y - TOP, colour);
        grid += &text(x_of(ratio), y + 10.0, "middle", &format!("{ratio}x"));
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
         font-family=\"sans-serif\" font-size=\"12\">\n{grid}{marks}</svg>\n"
    )
}
