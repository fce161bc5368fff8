/** Authenticated totals with no public-key arithmetic: a one-time pad for each value, and a linear MAC. */
package dev.blindfold.crypto.total;
