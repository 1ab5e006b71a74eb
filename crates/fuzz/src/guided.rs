//! Hands a target to libFuzzer. `cargo xtask fuzz` sets its options and the current folder.

use std::panic::RefUnwindSafe;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, io, process, thread};

use bolero_engine::driver::Options;
use bolero_engine::{BorrowedSliceTest, Engine};
use bolero_libfuzzer::LibFuzzerEngine;

use crate::{Target, corpus};

/// Thousands of times what an input takes, so that a loaded machine does not reach it.
const DEADLINE: Duration = Duration::from_secs(10);
/// libFuzzer takes no longer word.
const LONGEST_WORD: usize = 64;

/// Ends the process, with a failure at the first wrong answer.
pub fn run(target: &Target, check: impl Fn(&[u8]) -> bool + RefUnwindSafe) {
    lay_out(target).expect("cannot write the seeds");
    let current = Mutex::new(None::<(Instant, Vec<u8>)>);
    let note = |input| *current.lock().expect("nothing panics under the lock") = input;
    thread::scope(|scope| {
        // libFuzzer's own alarm goes to the main thread, on which no test runs.
        scope.spawn(|| {
            loop {
                thread::sleep(Duration::from_secs(1));
                if let Ok(Some((start, input))) = current.lock().as_deref()
                    && start.elapsed() > DEADLINE
                {
                    eprintln!("An input took over {DEADLINE:?}.");
                    target.blame(input);
                    process::abort();
                }
            }
        });
        let test = BorrowedSliceTest::new(|input: &[u8]| {
            note(Some((Instant::now(), input.to_vec())));
            target.check_one(&check, input);
            note(None);
        });
        LibFuzzerEngine::default().run(test, Options::default().with_shrink_time(Duration::ZERO));
    });
}

fn lay_out(target: &Target) -> io::Result<()> {
    fs::create_dir_all("corpus")?;
    for (number, seed) in target.seeds.iter().enumerate() {
        fs::write(format!("corpus/seed-{number}"), seed)?;
    }
    let entry = |word: &Vec<u8>| {
        let bytes: Vec<String> = word.iter().map(|byte| format!(r"\x{byte:02X}")).collect();
        format!("\"{}\"\n", bytes.concat())
    };
    let words = corpus::words(&target.seeds);
    let words = words.iter().filter(|word| word.len() <= LONGEST_WORD);
    fs::write("words", words.map(entry).collect::<String>())
}
