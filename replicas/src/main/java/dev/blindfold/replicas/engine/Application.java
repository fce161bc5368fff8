package dev.blindfold.replicas.engine;

import com.google.protobuf.ByteString;
import java.util.List;

/** What the engine drives. It calls {@link #accepts} from one thread, and the rest from another. */
public interface Application {
    /** The last block that is committed. The engine runs the later ones again. */
    long height();

    /** Whether a request is worth ordering. */
    boolean accepts(ByteString request);

    /** Runs a decided block, whose time is in seconds, and returns the digest of each request's answer. */
    List<ByteString> run(long height, long time, List<ByteString> requests);

    void commit();
}
