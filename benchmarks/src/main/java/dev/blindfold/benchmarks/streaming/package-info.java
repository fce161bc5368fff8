/** Finished queries over tables that are larger than the heap. */
package dev.blindfold.benchmarks.streaming;
