"""The addresses that people are sent."""

from django.conf import settings
from django.contrib.auth.models import User
from django.core import signing
from django.http import HttpRequest
from django.urls import reverse

from knoblab_annotation.models import Rater, Study
lazy from knoblab_annotation.crowd import prolific

SIGN_IN_SECONDS = 12 * 3600
ADMIN = "admin"


def base(request: HttpRequest | None = None) -> str:
    """The public address; else the one that this request came to; else the one last served."""
    if settings.URL:
        return str(settings.URL)
    if request:
        return request.build_absolute_uri("/").rstrip("/")
    served = settings.HOME / "address"
    return str(served.read_text()) if served.exists() else "http://127.0.0.1:8000"


def rater_link(rater: Rater, address: str) -> str:
    return address + reverse("rater", args=[rater.token])


def open_link(study: Study, address: str) -> str:
    return address + reverse("join", args=[study.token])


def prolific_link(study: Study, address: str) -> str:
    return address + reverse("prolific", args=[study.token]) + prolific.PARAMETERS


def account(name: str = ADMIN) -> User:
    """A new account has no password. Its owner signs in by link, and may then set one."""
    return User.objects.filter(username=name).first() or User.objects.create_user(name)


def sign_in_link(user: User) -> str:
    token = signing.dumps([user.id, user.get_session_auth_hash()[:16]], salt="sign-in")
    return base() + reverse("sign-in-link", args=[token])


def signed_user(token: str) -> User | None:
    """A link stops working after a while, and when its account's password changes."""
    try:
        number, seal = signing.loads(token, salt="sign-in", max_age=SIGN_IN_SECONDS)
    except signing.BadSignature:
        return None
    user = User.objects.filter(id=number, is_active=True).first()
    return user if user and user.get_session_auth_hash()[:16] == seal else None
