package dev.blindfold.crypto.aes;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lends objects that are costly to make and serve one thread at a time, such as a cipher with its key schedule. It
 * never blocks. Unlike a thread-local, it grows with the processors and not with the virtual threads.
 */
public final class Pool<T> {
    private static final int SLOTS =
            Integer.highestOneBit(4 * Runtime.getRuntime().availableProcessors());

    /** Slots lie a cache line apart, or threads would take that from each other at every call. */
    private static final int SPACING = 16;

    private final AtomicReferenceArray<@Nullable T> idle = new AtomicReferenceArray<>(SLOTS * SPACING);
    private final Supplier<T> factory;

    public Pool(Supplier<T> factory) {
        this.factory = factory;
    }

    public T take() {
        T found = idle.getAndSet(slot(), null);
        return found != null ? found : factory.get();
    }

    /** An object that is not given back, as after an exception, is simply replaced. */
    public void give(T item) {
        idle.setRelease(slot(), item);
    }

    private static int slot() {
        return SPACING * ((int) Thread.currentThread().threadId() & (SLOTS - 1));
    }
}
