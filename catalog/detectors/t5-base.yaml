extends: t5-small
description: T5-base, for `translate` only; English to German, French or Romanian
model: google-t5/t5-base
revision: a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1
