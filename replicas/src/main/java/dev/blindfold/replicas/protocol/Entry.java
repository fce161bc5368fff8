package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import java.util.List;

/**
 * A tuple as replicas hold it.
 *
 * @param body what a reader gets back, which means nothing to a replica
 * @param tokens what conditions are tested against
 * @param operands what totals are made of
 */
public record Entry(ByteString body, List<Token> tokens, List<ByteString> operands) {
    /** One comparable form of a field, or one of its words. */
    public record Token(int field, boolean word, ByteString bytes) {
        ByteString encode() {
            return Protobuf.writer().put(1, field).put(2, word).put(3, bytes).bytes();
        }

        static Token decode(Protobuf from) {
            return new Token((int) from.number(1), from.flag(2), from.bytes(3));
        }
    }

    public ByteString encode() {
        return Protobuf.writer()
                .put(1, body)
                .putAll(2, tokens, Token::encode)
                .putAll(3, operands)
                .bytes();
    }

    public static Entry decode(Protobuf from) {
        return new Entry(from.bytes(1), from.all(2, Token::decode), from.all(3));
    }
}
