//! The report and the timeline.
