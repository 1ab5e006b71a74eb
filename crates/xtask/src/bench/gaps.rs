//! The gaps between the reads of each object's metric, within one span of time.

use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub length: Duration,
    /// Whether the span's start or end cut it short.
    pub is_cut: bool,
}

/// Shortest first.
pub struct Gaps {
    gaps: Vec<Gap>,
    pub reads: usize,
    on_time: Duration,
}

impl Gaps {
    /// A gap that is cut short counts only if it is late already, so that an object that is never
    /// read cannot pass for being on time.
    pub fn within(
        (start, end): (Instant, Instant),
        on_time: Duration,
        objects: impl IntoIterator<Item = Vec<Instant>>,
    ) -> Self {
        let (mut gaps, mut count) = (Vec::new(), 0);
        for mut reads in objects {
            reads.retain(|at| (start..end).contains(at));
            reads.sort();
            count += reads.len();
            let whole = reads.windows(2).map(|pair| pair[1] - pair[0]);
            gaps.extend(whole.map(|length| Gap { length, is_cut: false }));

            let before = *reads.first().unwrap_or(&end) - start;
            let after = reads.last().map_or(Duration::ZERO, |last| end - *last);
            let late = [before, after].into_iter().filter(|length| *length > on_time);
            gaps.extend(late.map(|length| Gap { length, is_cut: true }));
        }
        gaps.sort();
        Self { gaps, reads: count, on_time }
    }

    /// The gap that so many percent do not exceed. It is cut, and so a lower bound, if any up to it is.
    pub fn percentile(&self, percent: usize) -> Option<Gap> {
        let shorter = &self.gaps[..(self.gaps.len() * percent).div_ceil(100)];
        Some(Gap { length: shorter.last()?.length, is_cut: shorter.iter().any(|gap| gap.is_cut) })
    }

    pub fn late(&self) -> usize {
        self.gaps.iter().filter(|gap| gap.length > self.on_time).count()
    }

    pub fn share_on_time(&self) -> f64 {
        (self.gaps.len() - self.late()) as f64 / self.gaps.len().max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In a span of 60 s, where a gap of 16 s is on time.
    fn gaps(objects: &[&[u64]]) -> Gaps {
        let start = Instant::now();
        let at = |seconds: &u64| start + Duration::from_secs(*seconds);
        let objects = objects.iter().map(|reads| reads.iter().map(at).collect());
        Gaps::within((start, at(&60)), Duration::from_secs(16), objects)
    }

    fn percentile(gaps: &Gaps, percent: usize) -> Option<(u64, bool)> {
        gaps.percentile(percent).map(|gap| (gap.length.as_secs(), gap.is_cut))
    }

    #[test]
    fn gaps_are_taken_between_the_reads_of_one_object() {
        let gaps = gaps(&[&[1, 16, 31, 46, 61], &[9, 24, 50]]);
        assert_eq!((gaps.reads, gaps.late(), gaps.share_on_time()), (7, 1, 0.8));
        assert_eq!(percentile(&gaps, 50), Some((15, false)));
        assert_eq!(percentile(&gaps, 100), Some((26, false)));
    }

    #[test]
    fn an_object_that_is_read_once_or_never_is_late_by_at_least_its_wait() {
        let gaps = gaps(&[&[], &[10], &[40]]);
        assert_eq!((gaps.late(), gaps.share_on_time()), (4, 0.0));
        assert_eq!(percentile(&gaps, 50), Some((40, true)));
        assert_eq!(percentile(&gaps, 100), Some((60, true)));
    }

    #[test]
    fn no_objects_have_no_gap() {
        assert_eq!(percentile(&gaps(&[]), 50), None);
    }
}
