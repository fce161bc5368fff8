package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import java.util.List;

/**
 * What a replica says of itself.
 *
 * @param requests how many have taken effect on it
 * @param unreached the numbers of the replicas that its engine has no connection to
 */
public record Standing(long requests, List<Integer> unreached) {
    public ByteString encode() {
        return Protobuf.writer()
                .put(1, requests)
                .putAll(2, unreached, number -> Protobuf.writer().put(1, number).bytes())
                .bytes();
    }

    public static Standing decode(ByteString bytes) {
        Protobuf from = Protobuf.of(bytes);
        return new Standing(from.number(1), from.all(2, it -> (int) it.number(1)));
    }
}
