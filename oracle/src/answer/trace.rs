//! What happened to chosen rows during an evaluation, for `explain` and the HTML page.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::values::{
    Batch, Column, Files, Lineage, NO_WATERMARK, Origin, SourceLine, Value, Window,
};

/// What to observe.
#[derive(Debug, Clone, Default)]
pub struct Watch {
    /// The lines to follow, in every source file.
    pub lines: Range<u64>,
    /// Whether to keep the lines behind each result row.
    pub lineage: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Trace {
    pub journeys: Vec<Journey>,
    /// For each row of the outcome, ties aside.
    pub sources: Vec<Sources>,
}

/// One source row's way. Times are those of the wall clock that cuts the windows.
#[derive(Debug, Clone)]
pub struct Journey {
    pub line: SourceLine,
    pub time: Option<i64>,
    /// When it arrived.
    pub watermark: Option<i64>,
    /// Its session's key.
    pub key: Option<String>,
    /// Empty if a filter removed the row before any window.
    pub windows: Vec<Placement>,
}

#[derive(Debug, Clone)]
pub struct Placement {
    pub start: i64,
    pub end: i64,
    /// The window had fired, because this line had moved the watermark to this time.
    pub missed: Option<(SourceLine, i64)>,
}

#[derive(Debug, Clone, Default)]
pub struct Sources {
    pub count: u64,
    pub first: Vec<SourceLine>,
}

impl Sources {
    pub(crate) fn of(origins: &Value, files: &Files) -> Self {
        let mut lineage = Lineage::default();
        lineage.add(origins);
        Self {
            count: lineage.count,
            first: lineage
                .first
                .iter()
                .map(|origin| files.locate(*origin))
                .collect(),
        }
    }
}

/// The advances of a watermark that are remembered.
const HISTORY: usize = 1 << 19;
/// The windows that are kept for one row.
const MAX_PLACEMENTS: usize = 1000;

#[derive(Debug, Default)]
pub(crate) struct Observer {
    pub watch: Watch,
    journeys: BTreeMap<Origin, (usize, Journey)>,
    /// By scan.
    histories: BTreeMap<usize, History>,
}

/// Each new watermark with the row that caused it, and the last row so far.
type History = (VecDeque<(i64, Origin)>, Option<Origin>);

impl Observer {
    pub fn new(watch: Watch) -> Self {
        Self {
            watch,
            ..Self::default()
        }
    }

    /// The rows of `batch` that are followed.
    pub fn followed(&self, batch: &Batch, files: &Files) -> Vec<u32> {
        let Column::Ints(origins) = &batch.origins else {
            return Vec::new();
        };
        let line = |row: usize| files.line(Origin(origins[row]));
        let lines = &self.watch.lines;
        if lines.is_empty()
            || batch.len == 0
            || line(0) >= lines.end
            || line(batch.len - 1) < lines.start
        {
            return Vec::new();
        }
        (0..batch.len)
            .filter(|row| lines.contains(&line(*row)))
            .map(|row| row as u32)
            .collect()
    }

    pub fn follows(&self, origin: Origin) -> bool {
        self.journeys.contains_key(&origin)
    }

    pub fn note_watermarks(&mut self, scan: usize, batch: &Batch, files: &Files) {
        let origin = |row: usize| batch.origins.int(row).map(Origin);
        if batch.len == 0 || origin(0).is_none_or(|first| files.line(first) >= self.watch.lines.end)
        {
            return;
        }
        let (history, previous) = self.histories.entry(scan).or_default();
        for row in 0..batch.len {
            let watermark = batch.possible_at(row);
            if watermark > history.back().map_or(NO_WATERMARK, |last| last.0) {
                history.extend(previous.map(|cause| (watermark, cause)));
            }
            *previous = origin(row);
        }
        history.drain(..history.len().saturating_sub(HISTORY));
    }

    pub fn arrived(&mut self, scan: usize, origin: Origin, journey: Journey) {
        self.journeys.entry(origin).or_insert((scan, journey));
    }

    pub fn journey(&mut self, origin: Origin) -> Option<&mut Journey> {
        self.journeys.get_mut(&origin).map(|entry| &mut entry.1)
    }

    pub fn placed(
        &mut self,
        origin: Origin,
        window: &Window,
        bounds: (i64, i64),
        is_late: bool,
        files: &Files,
    ) {
        let Some((scan, journey)) = self.journeys.get_mut(&origin) else {
            return;
        };
        let history = self
            .histories
            .get(scan)
            .map(|entry| &entry.0)
            .filter(|_| is_late);
        let missed = history.and_then(|history| {
            let (watermark, cause) = history
                .get(history.partition_point(|entry| entry.0 < window.fires_at(bounds.1)))?;
            Some((files.locate(*cause), window.local(*watermark)))
        });
        let count = journey.windows.len();
        match journey
            .windows
            .iter_mut()
            .find(|known| (known.start, known.end) == bounds)
        {
            Some(known) => known.missed = known.missed.take().or(missed),
            None if count < MAX_PLACEMENTS => journey.windows.push(Placement {
                start: bounds.0,
                end: bounds.1,
                missed,
            }),
            None => {}
        }
    }

    pub fn into_journeys(self) -> Vec<Journey> {
        self.journeys.into_values().map(|entry| entry.1).collect()
    }
}
