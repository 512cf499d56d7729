# TF Serving's official image on a live base path, so that new versions need no rebuild:
#
#   BASE=$PWD/exports/fcf docker compose --file serving/compose.yaml up
services:
  model:
    image: tensorflow/serving:${TAG:-latest}
    entrypoint: tensorflow_model_server
    command:
      - --port=8500
      - --rest_api_port=8501
      - --model_config_file=/models/keras_covid/models.config
      - --model_config_file_poll_wait_seconds=10
      - --allow_version_labels_for_unavailable_models
      - --enable_batching
      - --batching_parameters_file=/models/keras_covid/batching.config
    volumes:
      - ${BASE:?set BASE to the absolute path of the exports}:/models/keras_covid:ro
    # The server listens on every interface and checks no one's identity.
    ports:
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    restart: unless-stopped
