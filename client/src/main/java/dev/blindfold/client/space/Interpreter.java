package dev.blindfold.client.space;

import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs one line of the shell. */
final class Interpreter {
    static final String HELP = """
            crypt TYPE (FIELD, ...)         defines a type; a field is [plain] [text|integer|decimal] and its operations:
                                            = equality, < order, % words, + sum, & product, . none
            out TYPE (VALUE, ...)           adds a tuple
            rdp TYPE (MATCH, ...)           reads the oldest match; inp takes it
            rd TYPE (MATCH, ...) SECONDS    waits for a match and reads it; in takes it
            rdAll TYPE (MATCH, ...)         reads every match; inAll takes them
            rdSum TYPE (MATCH, ...)         sums the + fields of the matches; rdProd multiplies the & fields
            help, quit

            A match is a value, *, <> v, < v, <= v, > v, >= v or % words. Text may be in double quotes.""";

    private static final Pattern COMMAND =
            Pattern.compile("(\\w+)\\s+([^\\s(]+)\\s*(?:\\((.*)\\)\\s*(\\S*)|(.+))", Pattern.DOTALL);
    private static final Pattern SECONDS = Pattern.compile("\\d{1,9}(\\.\\d{1,3})?");

    private final TupleSpace space;

    /** Tuples that are taken go to the printer at once, and stay in the space if it throws. */
    Interpreter(TupleSpace space, Consumer<String> printer) {
        this.space = space;
        space.deliverTo(taken -> taken.forEach(tuple -> printer.accept(tuple.toString())));
    }

    /** Returns the lines that remain to be printed. */
    List<String> run(String line) throws SQLException, InterruptedException {
        Matcher parts = COMMAND.matcher(line);
        if (!parts.matches()) {
            throw new IllegalArgumentException("expected COMMAND TYPE (FIELD, ...); try help");
        }
        String verb = parts.group(1).toLowerCase(Locale.ROOT);
        String type = parts.group(2);
        List<String> items = Words.split(parts.group(3) == null ? parts.group(5) : parts.group(3));
        String rest = Objects.requireNonNullElse(parts.group(4), "");
        if (!rest.isEmpty() && !verb.equals("rd") && !verb.equals("in")) {
            throw new IllegalArgumentException("only rd and in take something after the fields");
        }
        return switch (verb) {
            case "crypt" -> {
                space.crypt(type, items.stream().map(Field::parse).toArray(Field[]::new));
                yield List.of();
            }
            case "out" -> {
                space.out(type, new Tuple(each(type, items, (kind, item) -> kind.parse(Words.unquote(item)))));
                yield List.of();
            }
            case "rdp" -> lines(space.rdp(type, template(type, items)).stream());
            case "inp" -> noneIf(space.inp(type, template(type, items)).isEmpty());
            case "rd" -> lines(space.rd(type, template(type, items), timeout(rest)).stream());
            case "in" ->
                noneIf(space.in(type, template(type, items), timeout(rest)).isEmpty());
            case "rdall" -> lines(space.rdAll(type, template(type, items)).stream());
            case "inall" -> noneIf(space.inAll(type, template(type, items)).isEmpty());
            case "rdsum" -> lines(Stream.of(space.rdSum(type, template(type, items))));
            case "rdprod" -> lines(Stream.of(space.rdProd(type, template(type, items))));
            default -> throw new IllegalArgumentException("there is no command " + parts.group(1) + "; try help");
        };
    }

    private Template template(String type, List<String> items) throws SQLException {
        return new Template(each(type, items, Interpreter::match));
    }

    private <T> List<T> each(String name, List<String> items, BiFunction<Kind, String, T> reader) throws SQLException {
        TupleType type = space.type(name);
        type.requireSize(items.size());
        return IntStream.range(0, items.size())
                .mapToObj(i -> reader.apply(type.fields().get(i).kind(), items.get(i)))
                .toList();
    }

    private static Match match(Kind kind, String item) {
        if (item.equals("*")) {
            return Match.ANY;
        }
        Optional<Match.Relation> written = Arrays.stream(Match.Relation.values())
                .filter(relation -> relation != Match.Relation.ANY && item.startsWith(relation.symbol))
                .max(Comparator.comparingInt(relation -> relation.symbol.length()));
        String value = Words.unquote(
                item.substring(written.map(relation -> relation.symbol.length()).orElse(0))
                        .strip());
        Match.Relation relation = written.orElse(Match.Relation.EQUAL);
        return relation == Match.Relation.WORDS ? Match.words(value) : new Match(relation, kind.parse(value));
    }

    private static Duration timeout(String seconds) {
        if (!SECONDS.matcher(seconds).matches()) {
            throw new IllegalArgumentException(
                    "rd and in need a timeout in seconds after the parentheses, such as 2.5");
        }
        return Duration.ofMillis(new BigDecimal(seconds).movePointRight(3).longValueExact());
    }

    private static List<String> lines(Stream<Tuple> tuples) {
        List<String> lines = tuples.map(Tuple::toString).toList();
        return lines.isEmpty() ? noneIf(true) : lines;
    }

    private static List<String> noneIf(boolean nothingMatched) {
        return nothingMatched ? List.of("none") : List.of();
    }
}
