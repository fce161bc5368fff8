package dev.blindfold.values;

/** Turns texts into bytes that sort as a collation sorts them, but for accents and case. Safe for many threads. */
public interface SortKeys {
    /** Names the library and its data. Keys of different versions cannot be compared. */
    String version();

    /**
     * The first level of a UTF-8 text's key, which has no zero byte. If one text's is below another's, so is the text.
     */
    byte[] of(byte[] text);
}
