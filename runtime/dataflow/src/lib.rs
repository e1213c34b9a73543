//! Channels, threads and natives for dataflow networks.
