/** Plaintext values: their types, spellings, casts, and the canonical bytes that are encrypted. */
package dev.blindfold.values;
