//! A set of numbers that mostly grows at its upper end.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Ranges {
    /// Ends by start. No two touch.
    lower: BTreeMap<i64, i64>,
    top: Option<(i64, i64)>,
    total: i64,
}

impl Ranges {
    pub fn total(&self) -> i64 {
        self.total
    }

    /// One past the highest number.
    pub fn end(&self) -> Option<i64> {
        self.top.map(|(_, last)| last)
    }

    /// Returns how many of `start..end` are new.
    #[inline]
    pub fn insert(&mut self, start: i64, end: i64) -> i64 {
        let added = match &mut self.top {
            _ if end <= start => 0,
            Some((first, last)) if (*first..=*last).contains(&start) => {
                let added = (end - *last).max(0);
                *last += added;
                added
            }
            None => {
                self.top = Some((start, end));
                end - start
            }
            Some(_) => self.merge(start, end),
        };
        self.total += added;
        added
    }

    fn merge(&mut self, start: i64, end: i64) -> i64 {
        // SACK blocks mostly repeat what is known.
        if self.lower.range(..=start).next_back().is_some_and(|(_, &last)| last >= end) {
            return 0;
        }
        self.lower.extend(self.top);
        let (mut low, mut high, mut known) = (start, end, 0);
        while let Some((&first, &last)) = self.lower.range(..=end).next_back() {
            if last < start {
                break;
            }
            self.lower.remove(&first);
            (low, high, known) = (low.min(first), high.max(last), known + last - first);
        }
        self.lower.insert(low, high);
        self.top = self.lower.pop_last();
        high - low - known
    }

    /// Returns how many were removed.
    #[inline]
    pub fn remove_below(&mut self, limit: i64) -> i64 {
        let Some((first, last)) = self.top else { return 0 };
        let mut removed = 0;
        while let Some(lowest) = self.lower.first_entry().filter(|entry| *entry.key() < limit) {
            let (first, last) = lowest.remove_entry();
            removed += last.min(limit) - first;
            if last > limit {
                self.lower.insert(limit, last);
            }
        }
        if first < limit {
            removed += last.min(limit) - first;
            self.top = (last > limit).then_some((limit, last));
        }
        self.total -= removed;
        removed
    }
}
