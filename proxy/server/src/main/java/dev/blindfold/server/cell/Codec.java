package dev.blindfold.server.cell;

import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;

/** One stored format of cells, under one key. */
sealed interface Codec permits RandomizedCodec, ComparableCodec {
    byte[] cell(Datum value);

    /** Randomized, and keeps the value's spelling. */
    byte[] written(Datum value);

    /** Opens either kind, or throws {@code DecryptionException}. */
    Datum open(byte[] ciphertext, SqlType stored);
}
