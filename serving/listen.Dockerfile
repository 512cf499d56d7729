# The DICOM node, for compose-pacs.yaml. This file has not been run.
FROM python:3.11-slim
WORKDIR /source
COPY requirements.txt pyproject.toml README.md ./
COPY keras_covid keras_covid
RUN pip install --no-cache-dir -r requirements.txt . && install -d -o 65534 -m 700 /spool
USER 65534
ENV HOME=/tmp
ENTRYPOINT ["keras-covid", "listen"]
