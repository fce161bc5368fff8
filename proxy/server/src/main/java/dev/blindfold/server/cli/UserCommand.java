package dev.blindfold.server.cli;

import dev.blindfold.pgwire.scram.Verifier;
import dev.blindfold.server.auth.ColumnList;
import dev.blindfold.server.auth.Rights;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.auth.Users;
import dev.blindfold.values.error.SetupException;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** A running proxy takes up each change at once. */
@Command(name = "user", description = "Manage who may log in to the proxy.")
final class UserCommand {
    private final Passwords passwords = new Passwords();

    @Command(description = "Add a user. The password comes from a prompt or standard input.")
    void add(@Parameters(paramLabel = "NAME") String name, @Mixin RightsOptions options, @Mixin HomeOption home) {
        Users users = home.users();
        Verifier verifier = Verifier.of(passwords.read("password for " + name));
        users.add(new User(name, verifier, options.change(passwords).apply(Rights.ORDINARY)));
        System.out.println("Added " + name + ".");
    }

    @Command(description = "List the users and their rights.")
    void list(@Mixin HomeOption home) {
        List<User> users = home.users().all();
        int width = users.stream().mapToInt(user -> user.name().length()).reduce(4, Math::max);
        String line = "%-" + width + "s  %-5s  %-16s  %s%n";
        System.out.printf(line, "name", "admin", "database role", "may decrypt");
        for (User user : users) {
            Rights rights = user.rights();
            System.out.printf(
                    line,
                    user.name(),
                    rights.admin() ? "yes" : "no",
                    Objects.toString(rights.role(), "(upstream's)"),
                    (rights.columns().equals(ColumnList.NONE)
                                    ? "(nothing)"
                                    : rights.columns().toString())
                            + (rights.writeOnly().equals(ColumnList.NONE)
                                    ? ""
                                    : "; may also write " + rights.writeOnly())
                            + (rights.replication() ? "; may replicate" : ""));
        }
    }

    @Command(description = "Set a user's password. Open sessions go on.")
    void passwd(@Parameters(paramLabel = "NAME") String name, @Mixin HomeOption home) {
        Users users = home.users();
        Verifier verifier = Verifier.of(passwords.read("new password for " + name));
        users.change(name, old -> new User(name, verifier, old.rights()));
        System.out.println("Set the password of " + name + ".");
    }

    @Command(description = "Change a user's rights, and end that user's sessions.")
    void change(@Parameters(paramLabel = "NAME") String name, @Mixin RightsOptions options, @Mixin HomeOption home) {
        if (options.isEmpty()) {
            throw new SetupException(
                    "say what to change: --admin, --no-admin, --replication, --no-replication, --columns, --write-only or --role");
        }
        Users users = home.users();
        UnaryOperator<Rights> change = options.change(passwords);
        users.change(name, old -> new User(name, old.verifier(), change.apply(old.rights())));
        System.out.println("Changed " + name + ".");
    }

    @Command(description = "Remove a user, and end that user's sessions.")
    void remove(@Parameters(paramLabel = "NAME") String name, @Mixin HomeOption home) {
        home.users().remove(name);
        System.out.println("Removed " + name + ".");
    }
}
