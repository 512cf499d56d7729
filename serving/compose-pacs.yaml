# Orthanc with the DICOM node beside it. This file has not been run.
#
#   BASE=$PWD/exports/fcf docker compose --file serving/compose-pacs.yaml up --build
#
# Then open http://127.0.0.1:8042, upload a study, and send it to the modality "keras_covid".
services:
  orthanc:
    image: orthancteam/orthanc:${ORTHANC_TAG:-latest}
    environment:
      ORTHANC_JSON: |
        {
          "DicomAet": "ORTHANC",
          "AuthenticationEnabled": false,
          "DicomModalities": {"keras_covid": ["KERAS_COVID", "listen", 11112]}
        }
    volumes:
      - archive:/var/lib/orthanc/db
    # It asks for no password, so its ports are published on loopback only.
    ports:
      - 127.0.0.1:8042:8042
      - 127.0.0.1:4242:4242
    restart: unless-stopped
  listen:
    build:
      context: ..
      dockerfile: serving/listen.Dockerfile
    command:
      - /models/keras_covid
      - --host=0.0.0.0
      - --allow=ORTHANC
      - --send-to=ORTHANC@orthanc:4242
      - --spool=/spool
    volumes:
      - ${BASE:?set BASE to the absolute path of the exports}:/models/keras_covid:ro
      - spool:/spool
    ports:
      - 127.0.0.1:8502:8502
    restart: unless-stopped
volumes:
  archive:
  spool:
