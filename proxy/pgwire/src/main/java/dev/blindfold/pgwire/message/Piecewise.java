package dev.blindfold.pgwire.message;

import java.util.function.Consumer;

/**
 * A parameter that is written piece by piece, so that it need never be in memory whole.
 *
 * @param pieces gives them, in order, to its argument
 */
public record Piecewise(boolean binary, int length, Consumer<Consumer<byte[]>> pieces) {
    public static Piecewise of(boolean binary, byte[] value) {
        return new Piecewise(binary, value.length, out -> out.accept(value));
    }
}
