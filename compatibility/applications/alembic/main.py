"""Migrates, works with the ORM, and prints all that it sees. libpq's variables say where the database is."""

from datetime import date
from decimal import Decimal
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, Executable, create_engine, delete, func, inspect, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, joinedload, selectinload

from models import Account, Payment


def reflect(connection: Connection) -> None:
    schema = inspect(connection)
    for table in sorted(schema.get_table_names()):
        print(table, schema.get_columns(table), schema.get_indexes(table), schema.get_foreign_keys(table))
        print(schema.get_unique_constraints(table), schema.get_check_constraints(table))


def fill(session: Session) -> None:
    session.add_all(
        Account(
            email=f"hush{number}@example.test",
            name=f"{name} Hush",
            surname="Hush",
            born=date(1970 + number, 3, 4),
            salary=Decimal("1000.50") * number,
            profile={"pet": f"Hush {number % 2}"},
            phones=[f"Hush {number}", "Hush desk"],
            payments=[Payment(amount=10 * each) for each in range(number)],
        )
        for number, name in enumerate(["Ada", "Bo", "Cy", "Di"])
    )
    session.commit()


def statements() -> list[Executable]:
    upsert = insert(Account).values(email="hush1@example.test", name="Bob Hush", salary=5)
    name = select(Account.name).order_by(Account.id)
    return [
        name.where(func.lower(Account.email) == func.lower("HUSH2@example.test")),
        name.where(Account.name.icontains("o hush") | Account.email.in_(["hush0@example.test"])),
        name.where(Account.born.between(date(1971, 1, 1), date(1972, 12, 31))),
        name.where(Account.profile["pet"].astext == "Hush 1"),
        name.where(Account.phones.contains(["Hush 2"])),
        name.where(Account.payments.any(Payment.amount > 10)),
        select(Account.surname, func.avg(Account.salary), func.count(Account.token.distinct())).group_by("surname"),
        select(Account.name, func.sum(Payment.amount)).join(Payment).group_by(Account.id).order_by(Account.name),
        upsert.on_conflict_do_update(
            index_elements=[Account.email],
            set_={"name": upsert.excluded.name, "salary": Account.salary + upsert.excluded.salary},
        ).returning(Account.name, Account.salary),
        update(Account).where(Account.name == "Cy Hush").values(salary=Account.salary * 2).returning(Account.salary),
        delete(Account).where(Account.email == "hush3@example.test").returning(Account.name),
        select(Account.name, Account.phones).order_by(Account.salary.desc(), Account.id).execution_options(yield_per=2),
    ]


def use(session: Session) -> None:
    for statement in statements():
        print(session.execute(statement).all())
    for loading in (joinedload, selectinload):
        page = select(Account).options(loading(Account.payments)).order_by(Account.born).limit(2).offset(2)
        print([(it.name, [each.amount for each in it.payments]) for it in session.scalars(page).unique()])
    for wrong in (Account(email="HUSH0@example.test", name="Hush"), Account(email="Hush", name="Hush", salary=-1)):
        try:
            with session.begin_nested():
                session.add(wrong)
        except IntegrityError as error:
            print(type(error.orig).__name__)
    session.commit()


def main() -> None:
    with create_engine("postgresql+psycopg://").connect() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).parent))
        command.upgrade(config, "head")
        command.check(config)
        reflect(connection)
        connection.commit()
        with Session(connection) as session:
            fill(session)
            use(session)
        command.downgrade(config, "base")
        command.upgrade(config, "head")
        command.check(config)


if __name__ == "__main__":
    main()
