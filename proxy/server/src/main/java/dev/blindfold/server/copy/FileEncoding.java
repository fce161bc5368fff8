package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.Utf8;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.Map;

/** The ENCODING option: UTF-8, or one of the encodings of a byte a character in which spreadsheets save. */
record FileEncoding(String name, Charset charset) {
    private static final FileEncoding UNCONVERTED = new FileEncoding("UTF8", UTF_8);
    private static final Map<String, String> CHARSETS = Map.ofEntries(
            Map.entry("LATIN1", "ISO-8859-1"),
            Map.entry("LATIN2", "ISO-8859-2"),
            Map.entry("LATIN4", "ISO-8859-4"),
            Map.entry("LATIN5", "ISO-8859-9"),
            Map.entry("LATIN7", "ISO-8859-13"),
            Map.entry("LATIN9", "ISO-8859-15"),
            Map.entry("ISO_8859_5", "ISO-8859-5"),
            Map.entry("KOI8R", "KOI8-R"),
            Map.entry("WIN1250", "windows-1250"),
            Map.entry("WIN1251", "windows-1251"),
            Map.entry("WIN1252", "windows-1252"),
            Map.entry("WIN1253", "windows-1253"),
            Map.entry("WIN1254", "windows-1254"),
            Map.entry("WIN1257", "windows-1257"));

    /** The database knows the many spellings of each name. */
    static FileEncoding of(CopyOptions options, SqlChannel database) {
        if (options.encoding() == null) {
            return UNCONVERTED;
        }
        String name = database.query(
                        "SELECT pg_catalog.pg_encoding_to_char(pg_catalog.pg_char_to_encoding($1))", options.encoding())
                .getFirst()
                .text(0);
        if (name.isEmpty()) {
            throw new SqlException(
                    SqlState.INVALID_PARAMETER_VALUE, "argument to option \"encoding\" must be a valid encoding name");
        }
        if (options.isBinary() || name.equals("UTF8") || name.equals("SQL_ASCII")) {
            return UNCONVERTED;
        }
        String charset = CHARSETS.get(name);
        if (charset == null) {
            throw SqlException.refusal(
                    "COPY cannot use encoding " + name + " with encrypted columns", "Convert the file to UTF-8.");
        }
        return new FileEncoding(name, Charset.forName(charset));
    }

    /** To valid UTF-8. */
    byte[] decode(byte[] line) {
        if (charset.equals(UTF_8)) {
            return Utf8.validate(line);
        }
        ByteBuffer in = ByteBuffer.wrap(line);
        try {
            return Utf8.validate(charset.newDecoder().decode(in).toString().getBytes(UTF_8));
        } catch (CharacterCodingException _) {
            throw untranslatable(new byte[] {in.get()}, name, "UTF8");
        }
    }

    byte[] encode(byte[] line) {
        if (charset.equals(UTF_8)) {
            return line;
        }
        CharBuffer in = CharBuffer.wrap(new String(line, UTF_8));
        try {
            ByteBuffer out = charset.newEncoder().encode(in);
            byte[] encoded = new byte[out.remaining()];
            out.get(encoded);
            return encoded;
        } catch (CharacterCodingException _) {
            throw untranslatable(
                    Character.toString(Character.codePointAt(in, 0)).getBytes(UTF_8), "UTF8", name);
        }
    }

    private static SqlException untranslatable(byte[] character, String from, String to) {
        return new SqlException(
                SqlState.UNTRANSLATABLE_CHARACTER,
                "character with byte sequence %s in encoding \"%s\" has no equivalent in encoding \"%s\""
                        .formatted(HexFormat.ofDelimiter(" ").withPrefix("0x").formatHex(character), from, to));
    }
}
