package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** A Protocol Buffers message, read by field number. An absent field is zero or empty. */
public final class Protobuf {
    /** Writes a message. To repeat a field, put it again. */
    public static final class Writer {
        private final UnknownFieldSet.Builder fields = UnknownFieldSet.newBuilder();

        private Writer() {}

        public Writer put(int number, long value) {
            fields.mergeField(
                    number, UnknownFieldSet.Field.newBuilder().addVarint(value).build());
            return this;
        }

        public Writer put(int number, boolean value) {
            return put(number, value ? 1 : 0);
        }

        public Writer put(int number, String value) {
            return put(number, ByteString.copyFromUtf8(value));
        }

        public Writer put(int number, ByteString value) {
            return putAll(number, List.of(value));
        }

        public Writer putAll(int number, List<ByteString> values) {
            UnknownFieldSet.Field.Builder field = UnknownFieldSet.Field.newBuilder();
            values.forEach(field::addLengthDelimited);
            fields.mergeField(number, field.build());
            return this;
        }

        public <T> Writer putAll(int number, List<T> values, Function<T, ByteString> encoder) {
            return putAll(number, values.stream().map(encoder).toList());
        }

        public ByteString bytes() {
            return fields.build().toByteString();
        }
    }

    private final UnknownFieldSet fields;

    private Protobuf(UnknownFieldSet fields) {
        this.fields = fields;
    }

    public static Writer writer() {
        return new Writer();
    }

    /** Throws {@link MalformedException}. */
    public static Protobuf of(ByteString bytes) {
        try {
            return new Protobuf(UnknownFieldSet.parseFrom(bytes));
        } catch (InvalidProtocolBufferException _) {
            throw new MalformedException("not a message");
        }
    }

    /** The number of the one field that a choice has. */
    public int choice() {
        Set<Integer> numbers = fields.asMap().keySet();
        if (numbers.size() != 1) {
            throw new MalformedException("not one choice");
        }
        return numbers.iterator().next();
    }

    public long number(int number) {
        List<Long> values = fields.getField(number).getVarintList();
        return values.isEmpty() ? 0 : values.getLast();
    }

    public boolean flag(int number) {
        return number(number) != 0;
    }

    public ByteString bytes(int number) {
        List<ByteString> values = all(number);
        return values.isEmpty() ? ByteString.EMPTY : values.getLast();
    }

    public String text(int number) {
        return bytes(number).toStringUtf8();
    }

    public Protobuf message(int number) {
        return of(bytes(number));
    }

    public List<ByteString> all(int number) {
        return fields.getField(number).getLengthDelimitedList();
    }

    public <T> List<T> all(int number, Function<Protobuf, T> decoder) {
        return all(number).stream().map(Protobuf::of).map(decoder).toList();
    }
}
