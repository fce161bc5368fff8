"""The model as it stands after the last revision."""

from datetime import date
from decimal import Decimal
from uuid import UUID

from sqlalchemy import CheckConstraint, ForeignKey, Index, Numeric, String, Text, func, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class Base(DeclarativeBase):
    pass


class Account(Base):
    __tablename__ = "account"

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str] = mapped_column(String(120), unique=True, comment="for logging in")
    name: Mapped[str] = mapped_column(Text, index=True)
    surname: Mapped[str | None] = mapped_column(String(40))
    born: Mapped[date | None]
    salary: Mapped[Decimal] = mapped_column(Numeric(10, 2), server_default="0")
    profile: Mapped[dict[str, object] | None] = mapped_column(JSONB)
    phones: Mapped[list[str] | None] = mapped_column(ARRAY(Text))
    token: Mapped[UUID] = mapped_column(server_default=func.gen_random_uuid())
    payments: Mapped[list["Payment"]] = relationship(order_by="Payment.id")

    __table_args__ = (
        CheckConstraint("salary >= 0", name="paid"),
        Index("account_email_lower", text("lower(email)"), unique=True),
    )


class Payment(Base):
    __tablename__ = "payment"

    id: Mapped[int] = mapped_column(primary_key=True)
    payer: Mapped[str] = mapped_column(String(120), ForeignKey("account.email", ondelete="CASCADE"))
    amount: Mapped[int]
