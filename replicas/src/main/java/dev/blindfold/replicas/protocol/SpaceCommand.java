package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import java.util.List;
import java.util.regex.Pattern;

/** What a request asks for. One that can be constructed is safe for a replica to run. */
public sealed interface SpaceCommand {
    Pattern NAME = Pattern.compile("[A-Za-z0-9_]{1,40}");

    /** Keeps the definition unless the type has one, and answers with the one that it has. */
    record Define(String type, ByteString definition) implements SpaceCommand {
        public Define {
            requireName(type);
        }
    }

    /** Answers with the type's definition, if it has one. */
    record Describe(String type) implements SpaceCommand {
        public Describe {
            requireName(type);
        }
    }

    record Add(String type, Entry entry) implements SpaceCommand {
        public Add {
            requireName(type);
            if (entry.tokens().stream().anyMatch(token -> token.bytes().size() > SpaceLimits.TOKEN_BYTES)) {
                throw new MalformedException("a token is too long");
            }
        }
    }

    /** Answers with the body of the oldest match, or of all. */
    record Find(Matching selection, boolean all, boolean take) implements SpaceCommand {}

    /** Answers with a total for each column, or with nothing if no tuple matches. */
    record Total(Matching selection, List<Column> columns) implements SpaceCommand {
        public Total {
            if (columns.size() > 2 * SpaceLimits.FIELDS) {
                throw new MalformedException("too many totals");
            }
        }
    }

    /** One operand of every entry. Ciphertexts are multiplied by the modulus; with none, plain integers are added. */
    record Column(int operand, ByteString modulus) {
        public Column {
            if (operand < 0 || modulus.size() > SpaceLimits.MODULUS_BYTES) {
                throw new MalformedException("not a column");
            }
        }

        ByteString encode() {
            return Protobuf.writer().put(1, operand).put(2, modulus).bytes();
        }

        static Column decode(Protobuf from) {
            return new Column((int) from.number(1), from.bytes(2));
        }
    }

    /** Does only what every request does: it ends the session's earlier ones, and undoes a take that went unheard. */
    record Withdraw() implements SpaceCommand {}

    record Admit(String client, ByteString key) implements SpaceCommand {
        public Admit {
            requireName(client);
            if (key.size() != Signer.KEY_BYTES) {
                throw new MalformedException("not a key");
            }
        }
    }

    record Revoke(String client) implements SpaceCommand {
        public Revoke {
            requireName(client);
        }
    }

    /** Answers with the clients' names. */
    record ListClients() implements SpaceCommand {}

    /** No true answer is longer. Bodies take less room in an answer than their entries do in a replica. */
    default int mostAnswerBytes() {
        return SpaceLimits.REQUEST_BYTES + (this instanceof Find find && find.all() ? SpaceLimits.SELECTED_BYTES : 0);
    }

    default ByteString encode() {
        Protobuf.Writer it = Protobuf.writer();
        return switch (this) {
            case Define(var type, var definition) -> choice(1, it.put(1, type).put(2, definition));
            case Describe(var type) -> choice(2, it.put(1, type));
            case Add(var type, var entry) -> choice(3, it.put(1, type).put(2, entry.encode()));
            case Find(var selection, var all, var take) ->
                choice(4, it.put(1, selection.encode()).put(2, all).put(3, take));
            case Total(var selection, var columns) ->
                choice(5, it.put(1, selection.encode()).putAll(2, columns, Column::encode));
            case Withdraw() -> choice(6, it);
            case Admit(var client, var key) -> choice(7, it.put(1, client).put(2, key));
            case Revoke(var client) -> choice(8, it.put(1, client));
            case ListClients() -> choice(9, it);
        };
    }

    static SpaceCommand decode(Protobuf from) {
        Protobuf it = from.message(from.choice());
        return switch (from.choice()) {
            case 1 -> new Define(it.text(1), it.bytes(2));
            case 2 -> new Describe(it.text(1));
            case 3 -> new Add(it.text(1), Entry.decode(it.message(2)));
            case 4 -> new Find(Matching.decode(it.message(1)), it.flag(2), it.flag(3));
            case 5 -> new Total(Matching.decode(it.message(1)), it.all(2, Column::decode));
            case 6 -> new Withdraw();
            case 7 -> new Admit(it.text(1), it.bytes(2));
            case 8 -> new Revoke(it.text(1));
            case 9 -> new ListClients();
            default -> throw new MalformedException("no such command");
        };
    }

    static void requireName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new MalformedException("a name is 1 to 40 ASCII letters, digits and underscores");
        }
    }

    private static ByteString choice(int number, Protobuf.Writer message) {
        return Protobuf.writer().put(number, message.bytes()).bytes();
    }
}
