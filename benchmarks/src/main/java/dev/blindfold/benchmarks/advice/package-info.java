/** How long advice and a plan take on a large schema. */
package dev.blindfold.benchmarks.advice;
