package dev.blindfold.pgwire.message;

import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/** ParameterDescription and RowDescription. */
public final class Descriptions {
    private Descriptions() {}

    public static List<SqlType> readTypes(Message message) {
        List<SqlType> types = new ArrayList<>();
        for (int left = message.int16(); left > 0; left--) {
            types.add(SqlType.of(message.int32()));
        }
        return types;
    }

    public static MessageWriter writeTypes(MessageWriter out, List<SqlType> types) {
        out.int16(types.size());
        types.forEach(type -> out.int32(type.oid()));
        return out;
    }

    /** Reads RowDescription, or NoData, which has no fields. */
    public static List<Description.Field> readFields(Message message) {
        List<Description.Field> fields = new ArrayList<>();
        for (int left = message.type() == 'n' ? 0 : message.int16(); left > 0; left--) {
            String name = message.string();
            int table = message.int32();
            int number = (short) message.int16();
            int oid = message.int32();
            int length = (short) message.int16();
            fields.add(new Description.Field(name, table, number, new SqlType(oid, message.int32()), length));
            message.int16();
        }
        return fields;
    }

    public static Message ofFields(List<Description.Field> fields, Formats formats) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        MessageWriter out = new MessageWriter(bytes);
        out.int16(fields.size());
        for (int i = 0; i < fields.size(); i++) {
            Description.Field field = fields.get(i);
            out.string(field.name()).int32(field.table()).int16(field.number());
            out.int32(field.type().oid())
                    .int16(field.length())
                    .int32(field.type().modifier());
            out.int16(formats.isBinary(i) ? 1 : 0);
        }
        out.flush();
        return new Message('T', bytes.toByteArray());
    }
}
