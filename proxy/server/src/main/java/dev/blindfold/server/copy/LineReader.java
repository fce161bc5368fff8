package dev.blindfold.server.copy;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import org.jspecify.annotations.Nullable;

/** Cuts text or CSV into lines by PostgreSQL's rules: the first line's ending is the only one allowed. */
final class LineReader implements InputRow.Source {
    /** From this version on, the end marker must stand alone on its line, and CSV has none. */
    private static final int STRICT_MARKER = 18;

    private enum Ending {
        UNKNOWN,
        LF,
        CR,
        CRLF
    }

    private final ClientData data;
    private final CopyOptions options;
    private final FileEncoding encoding;
    private final ErrorContext context;
    private final boolean strictMarker;
    private final boolean[] special = new boolean[256];
    private final Bytes line = new Bytes(256);
    private Ending ending = Ending.UNKNOWN;
    private long number;

    LineReader(ClientData data, CopyOptions options, FileEncoding encoding, ErrorContext context, int major) {
        this.data = data;
        this.options = options;
        this.encoding = encoding;
        this.context = context;
        this.strictMarker = major >= STRICT_MARKER;
        special['\r'] = true;
        special['\n'] = true;
        special['\\'] = true;
        special[options.quote()] |= options.isCsv();
        special[options.escape()] |= options.isCsv();
    }

    @Override
    public InputRow.@Nullable Line next() {
        number++;
        try {
            boolean ended = scan();
            return !ended && line.size() == 0 ? null : new InputRow.Line(number, encoding.decode(line.take()));
        } catch (SqlException e) {
            throw context.atLine(e, number);
        }
    }

    /** Fills the line, and says whether it had an ending. If not, the data is at its end. */
    private boolean scan() {
        boolean csv = options.isCsv();
        boolean escapes = options.escape() != options.quote();
        boolean quoted = false;
        boolean escaped = false;
        while (true) {
            escaped &= !data.moveUntil(special, line);
            ClientData.requireFits(line.size());
            int unit = data.next();
            if (unit < 0) {
                return false;
            }
            if (csv) {
                escaped ^= quoted && escapes && unit == options.escape();
                quoted ^= unit == options.quote() && !escaped;
                escaped &= unit == options.escape();
                number += quoted && unit == (ending == Ending.LF ? '\n' : '\r') ? 1 : 0;
            }
            if (!quoted && (unit == '\r' || unit == '\n')) {
                endLine(unit);
                return true;
            }
            if (unit == '\\' && (!csv || (line.size() == 0 && !strictMarker)) && isEndMarker()) {
                data.skipRest();
                return false;
            }
            line.add(unit);
            if (unit == '\\' && !csv && data.peek(0) >= 0) {
                line.add(data.next());
            }
        }
    }

    private void endLine(int unit) {
        Ending found = unit == '\n' ? Ending.LF : Ending.CR;
        if (found == Ending.CR && (ending == Ending.UNKNOWN || ending == Ending.CRLF) && data.peek(0) == '\n') {
            data.next();
            found = Ending.CRLF;
        }
        if (ending != Ending.UNKNOWN && ending != found) {
            String name = unit == '\n' ? "newline" : "carriage return";
            String remedy = options.isCsv() ? "quoted CSV field" : unit == '\n' ? "\"\\n\"" : "\"\\r\"";
            throw malformed((options.isCsv() ? "unquoted " : "literal ") + name + " found in data")
                    .with(SqlException.HINT, "Use " + remedy + " to represent " + name + ".");
        }
        ending = found;
    }

    /** After a backslash. In CSV, what only looks like the marker is data. */
    private boolean isEndMarker() {
        if (data.peek(0) != '.') {
            return false;
        }
        int first = data.peek(1);
        boolean halfEnded = ending != Ending.CRLF || first == '\r';
        int last = ending == Ending.CRLF && halfEnded ? data.peek(2) : first;
        boolean ends = last == '\r' || last == '\n';
        if (options.isCsv() && !(halfEnded && ends)) {
            return false;
        }
        if (!ends) {
            throw malformed("end-of-copy marker corrupt");
        }
        if (!halfEnded || (ending != Ending.UNKNOWN && (ending == Ending.CR) != (last == '\r'))) {
            throw malformed("end-of-copy marker does not match previous newline style");
        }
        if (strictMarker && line.size() > 0) {
            throw malformed("end-of-copy marker is not alone on its line");
        }
        return true;
    }

    static SqlException malformed(String message) {
        return new SqlException(SqlState.BAD_COPY_FILE_FORMAT, message);
    }
}
